test_env = environment({
  'G_DEBUG': 'fatal-warnings',
  'G_SLICE': 'always-malloc',
  'GIO_USE_VFS': 'local',
  'GIO_USE_PROXY_RESOLVER': 'dummy',
})
# GCC 12's leak checker misreads the thread-local storage of a loaded module, and crashes.
test_env.append('ASAN_OPTIONS', 'intercept_tls_get_addr=0')

tsan_glib = static_library(
  'tsan-glib',
  'support/tsan-glib.c',
  c_args: '-D_GNU_SOURCE',
  dependencies: core_dep,
  build_by_default: false,
)

support_dep = declare_dependency(
  link_whole: get_option('b_sanitize') == 'thread' ? tsan_glib : [],
  link_with: static_library('support', 'support/rig.c', dependencies: behaviors_dep),
  include_directories: include_directories('support'),
  dependencies: [behaviors_dep, libm_dep],
)

unit_tests = {
  'core': [
    'behavior',
    'cancel',
    'clock',
    'deadlocks',
    'hooks',
    'inspect',
    'publish',
    'recycle',
    'registry',
    'send',
    'stream',
    'threads',
    'trace',
  ],
  'behaviors': [
    'at-most-once',
    'backoff',
    'breaker',
    'breaker-counting',
    'breaker-events',
    'breaker-store',
    'budget',
    'bulkhead',
    'bulkhead-sharing',
    'chaos',
    'combinations',
    'fallback',
    'hedge',
    'load',
    'logging',
    'partitions',
    'pipeline',
    'predicate',
    'preset',
    'rate-limit',
    'rate-store',
    'recovery',
    'retry',
    'telemetry',
    'timeout',
    'validation',
  ],
}

foreach suite, names : unit_tests
  foreach name : names
    test(
      name,
      executable('test-' + name, suite / 'test-@0@.c'.format(name), dependencies: support_dep),
      env: test_env,
      protocol: 'tap',
      suite: suite,
      timeout: 120,
    )
  endforeach
endforeach

subdir('plugins')
subdir('policy')
subdir('logging')
subdir('soup')
subdir('redis')
subdir('otlp')
subdir('simulation')
subdir('stress')
subdir('fuzz')
subdir('soak')
subdir('limits')
subdir('conformance')
subdir('python')
subdir('js')
subdir('vala')
subdir('install')
subdir('manual')
subdir('benchmarks')
