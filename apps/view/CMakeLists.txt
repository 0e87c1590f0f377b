smalti_subcommand(view view.cc smalti_views)
