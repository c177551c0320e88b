from .api.check import check as check
from .api.check import schema as schema
from .api.compare import compare as compare
from .api.diagnose import Investigation as Investigation
from .api.diagnose import diagnose as diagnose
from .api.example import example as example
from .api.learn import learn as learn
from .api.load import load as load
from .api.network import learn_network as learn_network
from .api.optimize import optimize as optimize
from .api.plan import plan as plan
from .api.run import run as run
from .api.simulate import simulate as simulate
from .common.errors import InputError as InputError
from .common.errors import Problem as Problem
from .common.estimates import Estimate as Estimate
from .evaluation.field import Field as Field
from .learning.evidence import Evidence as Evidence
from .scenario.model import Scenario as Scenario

__version__: str
