smalti_subcommand(synth synth.cc smalti_synthesis_files)
smalti_subcommand(score-synth score_synth.cc smalti_synthesis_files)
smalti_subcommand(atlas-build atlas_build.cc smalti_atlas)
smalti_subcommand(atlas-evaluate atlas_evaluate.cc smalti_atlas)
