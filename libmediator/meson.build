core_headers = files(
  'mediator-error.h',
  'mediator-event.h',
  'mediator-foreign.h',
  'mediator-http-status.h',
  'mediator-identifiable.h',
  'mediator-kind.h',
  'mediator-options.h',
  'mediator-outcome.h',
  'mediator-types.h',
)

core_enum_headers = files(
  'mediator-error.h',
  'mediator-foreign.h',
  'mediator-outcome.h',
  'mediator-types.h',
)

core_sources = files(
  'mediator-error-lists.c',
  'mediator-error.c',
  'mediator-event.c',
  'mediator-foreign.c',
  'mediator-http-status.c',
  'mediator-i18n.c',
  'mediator-identifiable.c',
  'mediator-items.c',
  'mediator-kind.c',
  'mediator-options.c',
  'mediator-outcome.c',
  'mediator-value.c',
)

# A folder may use the private headers of those before it.
core_folders = [
  'runtime',
  'engine',
  'call',
  'dispatcher',
  'publish',
  'stream',
  'trace',
]
core_includes = include_directories('.', core_folders)

foreach folder : core_folders
  subdir(folder)
endforeach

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
  sources: core_enum_headers,
  decorator: 'MEDIATOR_AVAILABLE_IN_ALL',
  header_prefix: '#include "mediator-types.h"',
  install_header: true,
  install_dir: header_dir,
)

core_lib = library(
  'mediator-' + api_version,
  core_sources,
  core_enums,
  c_args: library_c_args + '-DLOCALE_DIR="@0@"'.format(get_option('prefix') / get_option('localedir')),
  include_directories: core_includes,
  link_args: library_link_args + internal_link_args,
  link_depends: internal_map,
  dependencies: gio_dep,
  gnu_symbol_visibility: 'hidden',
  version: library_version,
  install: true,
)

core_dep = declare_dependency(
  link_with: core_lib,
  sources: core_enums[1],
  include_directories: core_includes,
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
