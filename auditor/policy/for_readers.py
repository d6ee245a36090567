"""What the readers need to know of a policy."""

import re

from logwitness.auditor.policy.patterns import glob_test
from logwitness.auditor.policy.settings import Policy
from logwitness.auditor.readers.reading import Reading
from logwitness.base.settings import MAX_NAME_LENGTH
from logwitness.seal.kinds import HAND_OFF_TARGET


def reading_for(policy: Policy) -> Reading:
    reading = Reading(policy.episode, policy.keys, policy.attributes, policy.redaction)
    reading.matched_attributes = policy.matched_attributes
    matches = [match for duty in policy.duties.values() for match in duty.matches]
    # A glob that is nearly all stars would take any name for a tool's.
    if tools := tuple(glob for match in matches for glob in match.tool if len(re.findall(r"\w", glob)) > 1):
        is_tool = glob_test(tools)
        reading.is_tool_of_a_duty = lambda name: len(name) <= MAX_NAME_LENGTH and " " not in name and is_tool(name)
    if roles := tuple(glob for match in matches for glob in match.role):
        reading.is_role_of_a_duty = glob_test(roles)
    if events := tuple(glob for match in policy.matches for glob in match.event):
        reading.is_event_of_a_duty = glob_test(events)
    paths = [path for match in policy.matches for path in match.args]
    paths += [path for duty in policy.duties.values() if duty.same for path in (duty.same.requires, duty.same.trigger)]
    reading.argument_heads = frozenset(path.partition(".")[0] for path in paths)
    if any(match.handoff for match in policy.matches):
        reading.attributes |= {HAND_OFF_TARGET}
    if policy.not_calls:
        reading.is_no_call = glob_test(policy.not_calls)
    if policy.not_traces:
        reading.is_no_trace = glob_test(policy.not_traces)
    return reading
