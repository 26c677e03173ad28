from .api.convert import convert as convert
from .data.dataset import Dataset as Dataset
from .data.detection import Detection as Detection
from .errors import InputError as InputError
from .geometry.camera import Camera as Camera
from .geometry.pose import Viewpoint as Viewpoint
