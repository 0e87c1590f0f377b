smalti_test(gpu SOURCES device_test.cc LINK smalti_gpu)
smalti_embed(gpu_test samples.cl)
