modules = [
  'corpus/cleaning',
  'corpus/cooccurrence',
  'corpus/table_rows',
  'corpus/wikitext',
  'corpus/word_order',
  'corpus/word_table',
  'formats/vector_files',
  'methods/gram_product',
  'methods/sampling',
  'model/huffman',
  'model/mapping',
  'model/ngrams',
  'model/packed_words',
  'simd/cpu',
  'text/mecab_paths',
  'text/word_splitter',
]

# Built once for each instruction set; w2vcli.native picks a build at run time.
kernels = [
  'methods/glove',
  'methods/sense_contexts',
  'methods/sgd',
  'model/text_sums',
  'model/codes',
  'model/topk',
  'train/merging',
]

fs = import('fs')
simd = include_directories('simd')
cython_args = [
  '-X', 'boundscheck=False,wraparound=False,cdivision=True,initializedcheck=False,auto_pickle=False',
  '-I', meson.current_source_dir() / 'simd',
  '--shared', 'w2vcli.native._cyutility',
]
c_args = ['-ffp-contract=fast', '-fno-math-errno']

# Cython's memory view code, compiled once instead of into each module.
utility = custom_target(
  output: '_cyutility.c',
  command: [meson.get_compiler('cython').cmd_array(), '-3', '--generate-shared', '@OUTPUT@'],
)
py.extension_module('_cyutility', utility, install: true, subdir: 'w2vcli/native')

foreach path : modules
  py.extension_module(
    fs.name(path), path + '.pyx', include_directories: [simd, fs.parent(path)],
    cython_args: cython_args, c_args: c_args, install: true, subdir: 'w2vcli/native',
  )
endforeach

instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {
    'avx2': ['-mavx2', '-mfma', '-mprfchw'],
    'avx512': ['-mavx512f', '-mavx512dq', '-mfma', '-mprfchw'],
    'avx512bf16': ['-mavx512f', '-mavx512dq', '-mavx512bw', '-mavx512bf16', '-mfma', '-mprfchw'],
  }
endif

foreach isa, flags : instruction_sets
  foreach path : kernels
    name = fs.name(path) + '_' + isa
    py.extension_module(
      name, path + '.pyx', include_directories: [simd, fs.parent(path)],
      cython_args: cython_args + ['--module-name', name],
      c_args: c_args + flags, install: true, subdir: 'w2vcli/native',
    )
  endforeach
endforeach
