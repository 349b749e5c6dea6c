vapi_option = get_option('vapi').require(
  is_variable('mediator_gir'),
  error_message: 'The VAPI is made from the introspection data',
)
if not find_program('vapigen', required: vapi_option).found()
  subdir_done()
endif

mediator_vapi = gnome.generate_vapi(
  'mediator-behaviors-' + api_version,
  sources: [mediator_gir[0], 'Mediator-1.0-custom.vala'],
  packages: 'gio-2.0',
  metadata_dirs: meson.current_source_dir(),
  install: true,
)

# For the tests and examples. The C that valac writes is not ours to keep free of warnings.
have_vala = add_languages('vala', required: false, native: false)
vala_deps = [mediator_vapi, behaviors_dep, gio_dep]
vala_c_args = ['-w']
