"""Print the dialogue's state diagram, for docs/architecture.md."""

from collections import defaultdict

from voiceline.ivr.dialogue.table import Plan, table_for

LEFT_OUT = "too_many_digits", "doubtful_take", "hang_up", "fault"


def diagram() -> str:
    """With a menu, digits and a PIN, but with no transfers and without the routine arrows."""
    arrows = defaultdict(list)
    for state, row in table_for(
        Plan(challenge=True, pin=True, new_pin=True, languages=("en", "es"))
    ).items():
        for cue, go in row.arrows.items():
            if go.to is not state and cue not in LEFT_OUT:
                arrows[state, go.to].append(cue + (f" x{go.limit}" if go.limit else ""))
    lines = [f"    {a.name} --> {b.name}: {', '.join(cues)}" for (a, b), cues in arrows.items()]
    return "\n".join(["```mermaid", "stateDiagram-v2", "    [*] --> LANGUAGE", *lines, "```"])


if __name__ == "__main__":
    print(diagram())
