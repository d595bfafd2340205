"""One module a topic. All that an operator sets comes from the environment: see docs/settings.md."""

from qhorus_site.settings.admin import *  # noqa: F403
from qhorus_site.settings.alerts import *  # noqa: F403
from qhorus_site.settings.api import *  # noqa: F403
from qhorus_site.settings.core import *  # noqa: F403
from qhorus_site.settings.database import *  # noqa: F403
from qhorus_site.settings.logs import *  # noqa: F403
from qhorus_site.settings.proof import *  # noqa: F403
from qhorus_site.settings.security import *  # noqa: F403
from qhorus_site.settings.tasks import *  # noqa: F403
