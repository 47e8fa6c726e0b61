"""Enrolment and claims: judging each factor, deciding, and settling in the store."""
