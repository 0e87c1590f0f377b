smalti_subcommand(synth synth.cc smalti_synthesis_files)
smalti_subcommand(score-synth score_synth.cc smalti_synthesis_files)
