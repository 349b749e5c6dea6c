core_headers = files(run_command('sh', '-c', 'ls *.h | grep -v -e private -e ^mediator[.]h', check: true).stdout().split())

core_sources = files(run_command('sh', '-c', 'ls *.c', check: true).stdout().split())

core_version_h = configure_file(
  input: 'mediator-version.h.in',
  output: 'mediator-version.h',
  configuration: {
    'MAJOR': version_parts[0],
    'MINOR': version_parts[1],
    'MICRO': version_parts[2],
  },
  install_dir: header_dir,
)

core_enums = gnome.mkenums_simple(
  'mediator-enum-types',
  sources: files(run_command('sh', '-c', 'grep -l "^typedef enum" *.h | grep -v -e private -e step.h', check: true).stdout().split()),
  decorator: 'MEDIATOR_API',
  header_prefix: '#include "mediator-types.h"',
  install_header: true,
  install_dir: header_dir,
)

core_lib = library(
  'mediator-' + api_version,
  core_sources,
  core_enums,
  c_args: library_c_args,
  link_args: library_link_args,
  dependencies: gio_dep,
  gnu_symbol_visibility: 'hidden',
  version: library_version,
  install: true,
)

core_dep = declare_dependency(
  link_with: core_lib,
  sources: core_enums[1],
  include_directories: include_directories('.'),
  dependencies: gio_dep,
)
meson.override_dependency('mediator-' + api_version, core_dep)

install_headers(core_headers, 'mediator.h', install_dir: header_dir)

pkgconfig.generate(
  core_lib,
  name: 'libmediator',
  description: 'A request mediator for GObject programs',
  filebase: 'mediator-' + api_version,
  subdirs: 'mediator-' + api_version,
  requires: gio_dep,
)
