"""Virtual animals."""

from chamber.errors import mistake, suggest
from chamber.models.packet import Packet
from chamber.models.parameters import Model
from chamber.models.poisson import Poisson
from chamber.models.prddm import PRDDM
from chamber.models.tddm import TDDM

MODELS: dict[str, type[Model]] = {"packet": Packet, "prddm": PRDDM, "tddm": TDDM, "poisson": Poisson}
DEFAULT_MODEL = "packet"


def find_model(name: str) -> Model:
    """A bundled model, with its default parameters."""
    if name.lower() not in MODELS:
        raise mistake(f"there is no model '{name}'", suggest(name, MODELS))
    return MODELS[name.lower()]()
