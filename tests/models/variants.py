"""Every bundled animal, and the manual's example."""

from pathlib import Path

from chamber.models import MODELS, Packet

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLE = f"{DOCS / 'models' / 'waiter.py'}:Waiter"
VARIANTS = {name: kind() for name, kind in MODELS.items()} | {"packet 1": Packet(version="1")}
