"""The dispatch gate. Every message, from every source, is an `Order` that `dispatch` carries out."""

from commitments.gate.claims import Claim, Job
from commitments.gate.deadlines import Cancel, Expire, Extend
from commitments.gate.dispatch import Order, carry_out, dispatch, open_book
from commitments.gate.leases import Heartbeat, Lapse
from commitments.gate.sending import Send, Sent
from commitments.gate.staff import Act, Record, StaffAct

__all__ = [
    "Act", "Cancel", "Claim", "Expire", "Extend", "Heartbeat", "Job", "Lapse", "Order", "Record", "Send", "Sent",
    "StaffAct", "carry_out", "dispatch", "open_book",
]  # fmt: skip
