if not get_variable('have_vala', false)
  subdir_done()
endif

test(
  'vapi',
  executable('test-vapi', 'test-vapi.vala', dependencies: vala_deps, c_args: vala_c_args),
  env: test_env,
  protocol: 'tap',
  suite: 'vala',
)
