"""What is probed. Nothing is called that this file does not choose.

A module is taken whole only if its functions merely compute. Of any other, each call is written
out with its arguments, and its paths are relative to the scratch folder.
"""

import re

TORCH_MODULES = (
    *("torch", "torch.linalg", "torch.fft", "torch.special", "torch.signal.windows"),
    *("torch.nn.functional", "torch.nn.init", "torch.nn.utils", "torch.nn.utils.rnn"),
    *("torch.nn.utils.parametrizations", "torch.testing"),
)
NUMPY_MODULES = ("numpy", "numpy.linalg", "numpy.fft")
PYTHON_MODULES = (
    *("base64", "binascii", "bisect", "cmath", "collections", "colorsys", "dataclasses"),
    *("difflib", "fnmatch", "fractions", "functools", "hashlib", "heapq", "html", "itertools"),
    *("json", "math", "operator", "re", "statistics", "string", "struct", "textwrap"),
    *("unicodedata", "zlib"),
)

LEFT_OUT = re.compile(
    # These change the process, or reach beyond it.
    r".*\.(set_(?!$).*|seterr.*|setbufsize|use_det.*|.*seed|init_num_threads|share_memory_?|fork)"
    r"|.*\.(save.*|load|loadtxt|from_?file|tofile|genfromtxt|fromregex|memmap|DataSource|main)"
    r"|numpy\.(test|info|lookfor|source|who|disp|show_.*|add_.*doc.*|deprecate.*|recfrom.*)"
    r"|numpy\.(ndarray\.(dump|ctypes|resize|setfield)|(lin|fft).*\.test|safe_eval|get_include)"
    # These have rules of their own, or need a device.
    r"|.*(sparse|nested|cudnn|mkldnn|fbgemm|miopen|quantiz|compile\b(?<!re.compile)).*"
    r"|torch\.(cond|while_loop|vmap|export|sym_.*|Tensor\.(backward|cuda|xpu|ipu|mtia))"
    r"|torch\.nn\.Module\.(forward|cuda|xpu|ipu|mtia|to_empty|register_.*hook)"
    # These break the graph only if the weights have another type, which source does not show.
    r"|torch\.nn\.Module\.(half|double|bfloat16)"
)
"""Of whole modules and objects, these names are called only as `WRITTEN_OUT` has them."""

OBJECTS = {
    "torch.Tensor": "x.clone()",
    "numpy.ndarray": "a.copy()",
    "torch.nn.Module": "torch.nn.Linear(3, 3)",
    "torch.Generator()": "torch.Generator()",
    "collections.Counter()": "collections.Counter('ab')",
    "contextvars.ContextVar()": "contextvars.ContextVar('name', default=1)",
    "hashlib.md5()": "hashlib.md5()",
    "hashlib.sha256()": "hashlib.sha256()",
    "io.BytesIO()": "io.BytesIO()",
    "io.StringIO()": "io.StringIO()",
    "re.compile()": "re.compile('a')",
    "string.Template()": "string.Template('a')",
    "struct.Struct()": "struct.Struct('i')",
}
"""All their public methods are called. The keys are the names by which the rules know them."""

HOLDERS = {
    "contextlib.ExitStack()": "contextlib.ExitStack()",
    "pathlib.Path()": "pathlib.Path('file')",
    "queue.Queue()": "queue.Queue()",
    "threading.Condition()": "threading.Condition()",
    "threading.Event()": "threading.Event()",
    "threading.Lock()": "threading.Lock()",
    "threading.RLock()": "threading.RLock()",
    "threading.Semaphore()": "threading.Semaphore()",
    "threading.BoundedSemaphore()": "threading.BoundedSemaphore()",
    "torch.device()": "torch.device('cpu')",
}
"""Only the methods in `WRITTEN_OUT` are called. Locks and devices are entered too."""

WRITTEN_OUT = {
    "clock": """
        time: time time_ns perf_counter perf_counter_ns monotonic monotonic_ns process_time
        time: process_time_ns thread_time thread_time_ns ctime asctime gmtime localtime
        time: sleep (0)
        time: strftime ('%H')
        time: clock_gettime clock_gettime_ns (0)
        time: mktime ((2000, 1, 1, 0, 0, 0, 0, 1, 0))
        time: strptime ('1', '%d')
        timeit: default_timer
        datetime.datetime: now utcnow today
        datetime.date: today
        os: times
    """,
    "file": """
        builtins: open ('file')
        io: open ('file')
        os: listdir scandir stat lstat ('folder')
        os: remove unlink ('file')
        os: mkdir ('new')
        os: rmdir ('folder')
        os: makedirs ('new', exist_ok=True)
        os: rename replace ('file', 'new')
        os: access ('file', 0)
        os: getcwd
        os.path: exists lexists isfile isdir islink getsize getmtime realpath ('file')
        glob: glob iglob ('*')
        shutil: copy copy2 copyfile move ('file', 'new')
        shutil: copytree ('folder', 'new')
        shutil: rmtree disk_usage ('folder')
        tempfile: gettempdir mkdtemp mkstemp
        torch: save (x, 'new')
        torch: load ('tensor')
        pathlib.Path: cwd
        pathlib.Path(): open read_text read_bytes exists is_file is_dir stat touch unlink resolve
        pathlib.Path(): write_text ('a')
        pathlib.Path(): write_bytes (b'a')
        pathlib.Path(): rename ('new')
    """,
    "": """
        builtins: dir vars (record) (layer)
        builtins: eval exec ('1 + 1') ('x')
        builtins: compile ('1', 'name', 'eval')
        builtins: bytearray bytes (3) ([1, 2]) (b'ab')
        builtins: memoryview (b'ab')
        builtins: locals
        builtins: ascii bin chr hex oct format complex (3)
        builtins: hash id (layer) (x) (3)
        array: array ('i', [1, 2])
        ast: literal_eval parse ('1')
        codecs: encode ('ab')
        codecs: decode (b'ab')
        contextlib: ExitStack nullcontext
        contextlib: suppress (KeyError)
        contextlib: closing redirect_stdout redirect_stderr (stream)
        contextlib.ExitStack(): enter_context (torch.no_grad()) (contextlib.nullcontext())
        contextlib.ExitStack(): callback (function, 1)
        contextlib.ExitStack(): close
        contextvars: copy_context
        contextvars: ContextVar ('name')
        copy: copy deepcopy ([1, 2]) (x.clone())
        datetime: date datetime (2000, 1, 1)
        datetime: timedelta (1) (seconds=1)
        datetime.datetime: fromtimestamp (0)
        decimal: Decimal (1) ('1.5')
        decimal: getcontext localcontext
        gc: collect (0)
        gc: isenabled enable get_count get_threshold
        importlib: import_module ('math')
        importlib.util: find_spec ('math')
        inspect: signature getfullargspec isfunction ismethod isclass getdoc unwrap (function)
        inspect: getmodule getmembers getfile (function)
        inspect: currentframe
        inspect: stack (0)
        io: StringIO BytesIO
        json: dump ([1], stream)
        json: load (io.StringIO('1'))
        logging: getLogger ('name')
        os: getpid getppid cpu_count getuid uname getloadavg
        os: getenv ('PROBE') ('PROBE', '1')
        os: putenv ('PROBE', '1')
        os: unsetenv ('PROBE')
        os: urandom (4)
        os: fspath ('file')
        os.environ: get setdefault pop ('PROBE', '1') ('UNSET', '1')
        os.environ: update ({'PROBE': '1'})
        os.environ: copy
        os.environ: __setitem__ ('PROBE', '1')
        os.path: join relpath ('folder', 'file')
        os.path: abspath basename dirname split splitext normpath isabs expandvars ('folder/file')
        pathlib: Path PurePath ('file')
        pickle: dumps ([1]) (1)
        pickle: loads (b'I1\\n.')
        pickle: dump ([1], io.BytesIO())
        pickle: load (io.BytesIO(b'I1\\n.'))
        platform: system machine python_version
        pprint: pformat ([1]) (1)
        queue: Queue SimpleQueue
        queue.Queue(): put put_nowait (1)
        queue.Queue(): qsize empty
        secrets: token_hex token_bytes randbelow randbits (4)
        sys: getsizeof getrefcount (x) ([1])
        sys: getrecursionlimit exc_info _getframe gettrace
        sys: intern ('ab')
        sys.stdout: flush
        sys.stderr: flush
        tempfile: TemporaryDirectory TemporaryFile NamedTemporaryFile SpooledTemporaryFile
        threading: get_ident get_native_id current_thread main_thread active_count local Event
        threading: Lock RLock Condition Semaphore BoundedSemaphore
        threading.Event(): set clear is_set
        threading.Lock(): acquire (False)
        threading.Lock(): locked
        threading.RLock(): acquire (False)
        traceback: format_stack extract_stack print_stack (limit=1)
        traceback: format_exc
        types: SimpleNamespace (a=1)
        types: MappingProxyType ({'a': 1})
        uuid: uuid4
        uuid: uuid3 uuid5 (uuid.NAMESPACE_OID, 'ab')
        uuid: UUID (int=1)
        warnings: catch_warnings
        warnings: simplefilter filterwarnings ('ignore')
        weakref: ref proxy (layer) (x)
        weakref: WeakKeyDictionary WeakValueDictionary WeakSet
        numpy: save savez savez_compressed savetxt ('new', a)
        numpy: load ('array.npy')
        numpy: loadtxt genfromtxt ('file')
        numpy: errstate seterr (all='ignore')
        numpy: set_printoptions printoptions (precision=8)
        numpy.testing: assert_allclose assert_array_equal assert_almost_equal assert_equal (a, a)
        torch: no_grad enable_grad inference_mode Generator
        torch: device autocast ('cpu')
        torch: finfo (torch.float32)
        torch: iinfo (torch.int32)
        torch: Size Tensor FloatTensor DoubleTensor LongTensor IntTensor BoolTensor ([1, 2]) (2)
        torch: set_grad_enabled (True)
        torch: set_default_dtype (torch.float32)
        torch: set_default_device (None)
        torch: set_num_threads (1)
        torch: set_printoptions (precision=4)
        torch: set_float32_matmul_precision ('highest')
        torch: set_flush_denormal use_deterministic_algorithms set_warn_always (False)
        torch: initial_seed
        torch.Generator(): manual_seed (1)
        torch.Tensor: apply_ (abs)
        torch.amp: autocast ('cpu')
        torch.autograd: gradcheck gradgradcheck (torch.sin, (w.double(),), fast_mode=True)
        torch.autograd: set_multithreading_enabled (True)
        torch.autograd.forward_ad: dual_level
        torch.autograd.graph: save_on_cpu allow_mutation_on_saved_tensors
        torch.autograd.graph: saved_tensors_hooks (function, function)
        torch.autograd.graph: disable_saved_tensors_hooks ('ab')
        torch.autograd.graph: get_gradient_edge increment_version (w * 2)
        torch.autograd.graph: register_multi_grad_hook ([w * 2], function)
        torch.autograd.profiler: record_function ('name')
        torch.backends.cuda: is_built flash_sdp_enabled math_sdp_enabled mem_efficient_sdp_enabled
        torch.backends.cuda: enable_flash_sdp enable_math_sdp enable_mem_efficient_sdp (True)
        torch.backends.cuda: sdp_kernel
        torch.backends.cudnn: is_available version flags
        torch.backends.mkl: is_available
        torch.backends.mkldnn: is_available flags
        torch.backends.mps: is_available is_built
        torch.cpu: synchronize is_available
        torch.cuda: is_available is_initialized device_count empty_cache memory_stats
        torch.cuda: memory_allocated max_memory_allocated memory_reserved max_memory_reserved
        torch.cuda.amp: autocast
        torch.nn.attention: sdpa_kernel (torch.nn.attention.SDPBackend.MATH)
        torch.nn.utils.parametrize: cached
        torch.nn.utils.parametrize: is_parametrized (layer)
        torch.nn.utils.prune: l1_unstructured random_unstructured (layer, 'weight', 0.5)
        torch.overrides: has_torch_function ((x,))
        torch.profiler: record_function ('name')
        torch.testing: assert_close (x, x) (i, i) ([x], [x])
        torch.utils.data: default_collate ([x, x])
        torch.utils.data: get_worker_info
        torch.utils.dlpack: to_dlpack from_dlpack (x.clone())
        torch.utils.flop_counter: FlopCounterMode (display=False)
    """,
}
"""By topic, lines of an owner, its functions, and each list of arguments that they are given."""

FORMS = {
    "grad_fn of a result": "(w * 2).grad_fn",
    "copy of a tensor": "copy.copy(x + 1)",
    "empty out": "torch.add(x, 1, out=torch.empty(0))",
    "strided out": "torch.add(x, 1, out=torch.empty(3, 3).t())",
    "column as out": "torch.add(v, 1, out=torch.empty(3, 3)[:, 0])",
    "array of text": "numpy.array(['a', 'b'])",
    "array of objects": "numpy.array([1, 2], dtype=object)",
    "numpy.r_[]": "numpy.r_[1, 2]",
    "numpy.c_[]": "numpy.c_[b, b]",
    "numpy.mgrid[]": "numpy.mgrid[:2, :2]",
    "numpy.ogrid[]": "numpy.ogrid[:2, :2]",
}
"""Operations that fail only in one form, which a rule tells from the others."""
