"""Print the dialogue's state diagram, for docs/architecture.md."""

from collections import defaultdict

from voiceline.ivr.dialogue.table import TRANSITIONS


def diagram() -> str:
    arrows = defaultdict(list)
    for state, cues in TRANSITIONS.items():
        for cue, go in cues.items():
            arrows[state, go.to].append(
                cue.replace("_", " ") + (f" x{go.limit}" if go.limit else "")
            )
    lines = [f"    {a.name} --> {b.name}: {', '.join(cues)}" for (a, b), cues in arrows.items()]
    return "\n".join(["```mermaid", "stateDiagram-v2", "    [*] --> ID", *lines, "```"])


if __name__ == "__main__":
    print(diagram())
