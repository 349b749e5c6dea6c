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

vala_deps = [mediator_vapi, behaviors_dep, gio_dep]

if is_variable('mediator_peas_gir')
  vala_peas_deps = [
    gnome.generate_vapi(
      'mediator-peas-' + api_version,
      sources: mediator_peas_gir[0],
      packages: ['gio-2.0', mediator_vapi],
      metadata_dirs: meson.current_source_dir(),
      gir_dirs: meson.project_build_root() / 'introspection',
      install: true,
    ),
    mediator_peas_dep,
  ]
endif

if is_variable('mediator_soup_gir')
  vala_soup_deps = [
    gnome.generate_vapi(
      'mediator-soup-' + api_version,
      sources: mediator_soup_gir[0],
      packages: ['gio-2.0', 'libsoup-3.0', mediator_vapi],
      metadata_dirs: meson.current_source_dir(),
      gir_dirs: meson.project_build_root() / 'introspection',
      install: true,
    ),
    mediator_soup_dep,
  ]
endif

# For the tests and examples. The C that valac writes is not ours to keep free of warnings.
have_vala = add_languages('vala', required: false, native: false)
vala_c_args = ['-w']
