smalti_subcommand(bilateral bilateral.cc smalti_filter_files)
smalti_subcommand(depth depth.cc smalti_filter_files)
smalti_subcommand(score-depth score_depth.cc smalti_filter_files)
