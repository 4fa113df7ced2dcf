"""The limits that keep a walk finite and quick, with the reason for each."""

# Limits that `unchecked` reports when they are reached.

STATEMENT_BUDGET = 300_000
"""The statements that one root may walk, so that no program makes a check hang."""
EXTENSION, EXTENSIONS = 30_000, 10
"""The statements that each later part of such a root still gets, and how many parts do."""
TRACED_WALKS = 300
"""Walks of one function under one compile site that no summary could spare."""
COSTLY_CALLS, COSTLY_STATEMENTS = 8, 100
"""Calls of one compiled object from one place in loops, of those that take so many statements."""
CALL_DEPTH = 200
"""Nested calls. Each takes several frames of Python's own stack."""
REGISTRY_FILES, REGISTRY_WORDS = 200, 60
"""Files that one root runs to fill registries, and names by which one search finds them."""
OPTIONS = 48
"""The objects that one value may stand for. Each is walked wherever the value is used."""

# Limits on eager code, which is most of a program and rarely matters. A call past one of these
# gives an unknown, which is reported only if it is compiled, or compiled code calls it.

EAGER_DISTANCE = 5
"""Calls in a row, from the last one that handles a module or a compiled object."""
EAGER_WALKS = 40
"""Walks of one function, such as a logging helper."""
EAGER_STATEMENTS, SURE_WALKS = 200, 4
"""The statements that these may take in all, and the walks that a long function gets even so."""
BUILDING_WALKS = 400
"""The same for one that builds a module or handles a compiled object."""
DISTANT_STATEMENTS = 2000
"""Statements under a distant call. One that takes more is validation or documentation."""
LIBRARY_STATEMENTS = 6000
"""The same under one call into a library, such as the one that fills in a model's config."""
STATEMENTS_AT_IMPORT = 250
"""The same, in an import or a constructor that is walked only because its result is needed."""
INHERITED_STATEMENTS = 25
"""The same in the `modules` scope, for another file's call whose result is thrown away."""
METHOD_CLIMB = 3
"""Steps from a method that matters to the methods of its class that call it."""
CALLERS_OF_A_SITE = 24
"""The callers above one compile site that become roots. A base class has hundreds."""
CALLERS_OF_A_CROWD = 3
"""Those that are taken from a step of that climb which has too many. The rest are much alike."""
CALLERS_OF_AN_OPERATOR = 2
"""Steps of that climb from a control-flow operator, around which no site is known."""
REGISTRY_DEPTH = 3
"""Levels of objects and dicts below a global in which a registry's own dict is looked for."""
REGISTRY_IMPORTS = 100
"""Files that are parsed to learn whether one with a model is imported. Past it, all count."""
GLOBALS_OF_A_LOOKUP = 200
"""Names of a module among which an unknown one is looked for. More are a whole library's."""
MODULES_OF_A_PATTERN = 24
"""Modules that an import by a partly known name may give. Each is parsed and walked."""
ESCAPE_DEPTH = 3
"""Levels of containers in which a wrapper is looked for, when unread code is given them."""

# Limits on walking the same code again.

SUMMARIES_KEPT = 48
"""Summaries of calls whose arguments look alike. It changes no finding, and 0 ends all reuse."""
COPIES_OF_A_STATEMENT = 4
"""The objects that a summary copies in the time of one statement. It changes no finding."""
WRAPPER_WALKS = 6
"""Walks of a decorator's wrapper in the `modules` scope, after which it is stepped over."""
SETTLING_STATEMENTS = 100
"""Those of a call that is not walked again, once a walk with like arguments showed nothing new."""
SHARED_STATEMENTS = 10
"""The same in the `modules` scope, for another file's function, which hundreds of models call."""
RECURSION = 8
"""Calls of one function that may be under way around another."""
DATA_RECURSION = 1
"""The same for one that descends into data, whose result would grow several times at each level."""
FEW_CLASSES = 3
"""Where any of more classes may be built, none is built again as a part of itself."""
MODULE_REPEATS = 4
"""Times that one call reaches one module with no function between, as its own hook or stage."""
UNROLLED = 12
"""Rounds of a loop that are walked one by one. Those of a longer one are merged."""
LOOPS_UNROLLED = 2
"""Nested loops that are walked round by round."""
LOOPS_WALKED_TWICE = 3
"""Nested loops that get a second round, which doubles the work at each level."""

# Limits on the size of a value. Past one, it becomes vaguer, so that merges stay cheap and end.

STRINGS = 8
"""Known strings that one value may be, before it is any string."""
TWINS = 2
"""Lists, dicts or records with the same contents that one value may be."""
TUPLE_DEPTH = 3
"""Levels of tuples that are merged item by item."""
ITEMS = 128
"""Items of a list that keep their own positions."""
TEXT = 1000
"""Characters of a string that is kept as a constant."""
NUMBER = 2**40
"""The size of a number that is kept as a constant."""
EXPONENT = 40
"""The power to which a constant is raised."""
MAKER = 120
"""Characters of the chain of calls that an unknown object is remembered to come from."""
PAIRS = 16
"""Pairs of operands that are worked out for one operator."""
UNKNOWN_ATTRIBUTES = 12
"""Attributes in a row on an unknown object that keep their identity."""
SUBMODULES = 200
"""Modules below one module that `modules()` and its kin give."""
COPIED = 100
"""Objects that one deep copy duplicates."""

# Limits on config files. Those on the size of one file are with its reader.

CONFIG_VARIANTS = 200
"""Choices of a group's option or of an experiment that are composed for one Hydra config."""
CONFIG_INCLUDES = 500
"""Files that one composition takes in. Lists that include each other twice would never end."""
CONFIG_VALUES = 10_000
"""Values of one config that are known. References can make a small file expand without end."""
CONFIG_DEPTH = 12
"""Levels of a config in which `instantiate` builds objects. A program can put one into itself."""
CONFIGS_SEARCHED = 1000
"""Files that are searched for a switch. Where there are more, those in JSON are a data set."""
PYTHON_CONFIGS = 24
"""mmengine configs that one call may load. Past it, any registered class may be built."""

VIEW_STEPS = 12
"""Variables and views through which an argument is followed to its buffer. They may be a circle."""
ASSIGNMENTS_OF_AN_OPERAND, FUNCTIONS_OF_AN_OPERAND = 100, 8
"""Those through which a fix traces a value. What lies beyond is unseen, and makes it unsafe."""
