behaviors_headers = files(run_command('sh', '-c', 'ls *.h | grep -v -e private -e ^mediator-behaviors.h', check: true).stdout().split())

behaviors_sources = files(run_command('sh', '-c', 'ls *.c', check: true).stdout().split())

behaviors_enums = gnome.mkenums_simple(
  'mediator-behaviors-enum-types',
  sources: files(run_command('sh', '-c', 'grep -lE "^} Mediator(Rejection|Backoff|Jitter|Partition|CircuitState|CircuitResult);|^typedef enum /[*]<" *.h', check: true).stdout().split()),
  decorator: 'MEDIATOR_API',
  header_prefix: '#include <mediator.h>',
  install_header: true,
  install_dir: header_dir,
)

behaviors_lib = library(
  'mediator-behaviors-' + api_version,
  behaviors_sources,
  behaviors_enums,
  c_args: library_c_args,
  link_args: library_link_args,
  dependencies: [core_dep, libm_dep],
  gnu_symbol_visibility: 'hidden',
  version: library_version,
  install: true,
)

behaviors_dep = declare_dependency(
  link_with: behaviors_lib,
  sources: behaviors_enums[1],
  include_directories: include_directories('.'),
  dependencies: core_dep,
)
meson.override_dependency('mediator-behaviors-' + api_version, behaviors_dep)

install_headers(behaviors_headers, 'mediator-behaviors.h', install_dir: header_dir)

pkgconfig.generate(
  behaviors_lib,
  name: 'libmediator behaviors',
  description: 'Retry, timeout, circuit breaker and other behaviors for libmediator',
  filebase: 'mediator-behaviors-' + api_version,
  subdirs: 'mediator-' + api_version,
  requires: core_lib,
)
