gjs_native_sources = files(
  'mediator-gjs-async.c',
  'mediator-gjs-bridge.c',
  'mediator-gjs-decider.c',
  'mediator-gjs-foreign.c',
  'mediator-gjs-invocation.c',
  'mediator-gjs-send.c',
  'mediator-gjs-value.c',
)

# Only mediator.js uses these, and it looks for them here: see mediator/bridge.js.
gjs_native_dir = get_option('libdir') / 'mediator-' + api_version / 'gjs'

gjs_native_lib = shared_library(
  'mediator-gjs',
  gjs_native_sources,
  c_args: library_c_args,
  link_args: library_link_args,
  dependencies: [behaviors_dep, dependency('gmodule-no-export-2.0'), libm_dep],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: gjs_native_dir,
)

# Meson adds by itself only the libraries that are installed straight into libdir.
meson.add_devenv({'LD_LIBRARY_PATH': meson.current_build_dir()}, method: 'prepend')

gjs_native_gir = gnome.generate_gir(
  gjs_native_lib,
  sources: ['mediator-gjs.h', gjs_native_sources],
  namespace: 'MediatorGjs',
  nsversion: api_version,
  identifier_prefix: 'MediatorGjs',
  symbol_prefix: 'mediator_gjs',
  includes: [mediator_gir[0]],
  dependencies: behaviors_dep,
  extra_args: gir_args,
  fatal_warnings: true,
  install: true,
  install_gir: false,
  install_dir_typelib: gjs_native_dir,
)
