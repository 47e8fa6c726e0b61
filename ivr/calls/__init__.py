"""One dialogue on one line, and the service that runs many."""
