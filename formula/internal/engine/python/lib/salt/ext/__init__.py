"""Libraries that Salt has bundled at one time or another."""

import ipaddress
import sys

import six

sys.modules.update({"salt.ext.ipaddress": ipaddress, "salt.ext.six": six})
