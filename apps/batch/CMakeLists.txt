smalti_subcommand(batch batch.cc smalti_batch)
smalti_subcommand(record record.cc smalti_record)
