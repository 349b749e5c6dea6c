python = import('python').find_installation('python3', modules: ['gi'], required: get_option('python'))
pygobject_dep = dependency('pygobject-3.0', version: '>= 3.42', required: get_option('python'))
python_dep = python.found() ? python.dependency(version: '>= 3.11', required: get_option('python')) : dependency('', required: false)
if not is_variable('mediator_gir') or not python_dep.found() or not pygobject_dep.found()
  subdir_done()
endif

python_extension = python.extension_module(
  '_gi_mediator',
  'native/mediator-python-coroutine.c',
  'native/mediator-python-loop.c',
  'native/mediator-python-module.c',
  'native/mediator-python-outcome.c',
  'native/mediator-python-owner.c',
  'native/mediator-python-send.c',
  'native/mediator-python-sender.c',
  'native/mediator-python-step.c',
  'native/mediator-python-value.c',
  'native/mediator-python-waiter.c',
  c_args: library_c_args,
  dependencies: [behaviors_dep, python_dep.as_system(), pygobject_dep.as_system()],
  install: true,
)

python.install_sources('_gi_mediator.pyi', pure: false)
python.install_sources(
  'gi_mediator/__init__.py',
  'gi_mediator/_awaiting.py',
  'gi_mediator/_call.py',
  'gi_mediator/_copying.py',
  'gi_mediator/_coroutines.py',
  'gi_mediator/_errors.py',
  'gi_mediator/_events.py',
  'gi_mediator/_exports.py',
  'gi_mediator/_failures.py',
  'gi_mediator/_generators.py',
  'gi_mediator/_interrupts.py',
  'gi_mediator/_kinds.py',
  'gi_mediator/_later_calls.py',
  'gi_mediator/_loops.py',
  'gi_mediator/_options.py',
  'gi_mediator/_outcomes.py',
  'gi_mediator/_ownership.py',
  'gi_mediator/_senders.py',
  'gi_mediator/_steps.py',
  'gi_mediator/_typelib.py',
  'gi_mediator/_wheel.py',
  'gi_mediator/py.typed',
  'gi_mediator/pytest_plugin.py',
  'gi_mediator/testing.py',
  subdir: 'gi_mediator',
  pure: false,
)
python.install_sources(
  'gi_mediator/_behaviors/__init__.py',
  'gi_mediator/_behaviors/_attempts.py',
  'gi_mediator/_behaviors/_dbus.py',
  'gi_mediator/_behaviors/_decorator.py',
  'gi_mediator/_behaviors/_identity.py',
  'gi_mediator/_behaviors/_pipeline.py',
  'gi_mediator/_behaviors/_predicates.py',
  'gi_mediator/_behaviors/_settings.py',
  'gi_mediator/_behaviors/_soup.py',
  'gi_mediator/_behaviors/_validation.py',
  subdir: 'gi_mediator/_behaviors',
  pure: false,
)
python.install_sources(
  'gi_mediator/_dispatch/__init__.py',
  'gi_mediator/_dispatch/_dispatcher.py',
  'gi_mediator/_dispatch/_peas.py',
  'gi_mediator/_dispatch/_plugin.py',
  'gi_mediator/_dispatch/_registry.py',
  'gi_mediator/_dispatch/_streams.py',
  subdir: 'gi_mediator/_dispatch',
  pure: false,
)

python_stubs = custom_target(
  'stubs',
  input: ['stubs/make_stubs.py', 'stubs/overrides.pyi', mediator_gir[0]],
  output: '__init__.pyi',
  command: [python, '@INPUT@', '@OUTPUT@'],
  install: true,
  install_dir: python.get_install_dir(pure: false, subdir: 'gi_mediator'),
  install_tag: 'python-runtime',
)

# PyGObject looks for overrides in every gi/overrides on the path, so this works under any prefix.
python.install_sources('gi/overrides/Mediator.py', subdir: 'gi/overrides', pure: false)
python_test_depends = [mediator_gir[1], python_extension]

if is_variable('mediator_peas_gir')
  python.install_sources('gi/overrides/MediatorPeas.py', subdir: 'gi/overrides', pure: false)
endif

if is_variable('mediator_soup_gir')
  python.install_sources('gi/overrides/MediatorSoup.py', subdir: 'gi/overrides', pure: false)
  python_test_depends += mediator_soup_gir[1]
endif

# For any test that runs a script on the uninstalled libraries:
#   test(name, python, args: files('script.py'), env: python_test_env, depends: python_test_depends)
python_path = [meson.current_source_dir(), meson.current_build_dir()]
python_test_env = environment({
  'G_DEBUG': 'fatal-warnings',
  'GIO_USE_VFS': 'local',
  'GIO_USE_PROXY_RESOLVER': 'dummy',
})
python_test_env.prepend('PYTHONPATH', python_path)
foreach folder : ['introspection', 'introspection/peas', 'introspection/soup']
  python_test_env.prepend('GI_TYPELIB_PATH', meson.project_build_root() / folder)
endforeach
foreach folder : ['libmediator', 'behaviors', 'behaviors/soup', 'plugins/host']
  python_test_env.prepend('LD_LIBRARY_PATH', meson.project_build_root() / folder)
endforeach

meson.add_devenv({'PYTHONPATH': python_path}, method: 'prepend')
