from hardware.settings import Section


class ModemSettings(Section, frozen=True):
    ports: tuple[str, ...] = ()
