wrap_options = []
foreach name : [
  'g_async_queue_pop',
  'g_async_queue_push',
  'g_async_queue_try_pop',
  'g_cond_wait',
  'g_cond_wait_until',
  'g_mutex_lock',
  'g_mutex_unlock',
  'g_thread_pool_free',
  'g_thread_pool_new',
  'g_thread_pool_push',
]
  wrap_options += '-Wl,--wrap=' + name
endforeach
cli = declare_dependency(sources: files('glib_wrappers.c'), link_args: wrap_options, dependencies: cli)
