smalti_test(video_io SOURCES frame_pipeline_test.cc video_file_test.cc LINK smalti_video_io)
smalti_test(depth_demo SOURCES depth_demo_test.cc LINK smalti_depth_demo)
