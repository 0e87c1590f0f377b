smalti_subcommand(nuclei nuclei.cc smalti_nuclei_files)
smalti_subcommand(score-nuclei score_nuclei.cc smalti_nuclei_results)
