modules = [
  'cleaning',
  'counting',
  'cpu',
  'gram',
  'ngrams',
  'ordering',
  'pairs',
  'rows',
  'sampling',
  'splitter',
  'tree',
  'words',
]

# Built once for each instruction set; w2vcli.native.load_kernel picks a build at run time.
kernels = [
  'contexts',
  'glove',
  'merging',
  'sgd',
  'topk',
]

cython_args = [
  '-X', 'boundscheck=False,wraparound=False,cdivision=True,initializedcheck=False,auto_pickle=False',
  '--shared', 'w2vcli.native._cyutility',
]
c_args = ['-ffp-contract=fast', '-fno-math-errno']

# Cython's memory view code, compiled once instead of into each module.
utility = custom_target(
  output: '_cyutility.c',
  command: [meson.get_compiler('cython').cmd_array(), '-3', '--generate-shared', '@OUTPUT@'],
)
py.extension_module('_cyutility', utility, install: true, subdir: 'w2vcli/native')

foreach name : modules
  py.extension_module(
    name, name + '.pyx',
    cython_args: cython_args, c_args: c_args, install: true, subdir: 'w2vcli/native',
  )
endforeach

instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {'avx2': ['-mavx2', '-mfma', '-mprfchw'], 'avx512': ['-mavx512f', '-mfma', '-mprfchw']}
endif

foreach isa, flags : instruction_sets
  foreach name : kernels
    py.extension_module(
      name + '_' + isa, name + '.pyx',
      cython_args: cython_args + ['--module-name', name + '_' + isa],
      c_args: c_args + flags, install: true, subdir: 'w2vcli/native',
    )
  endforeach
endforeach
