"""Promises in the forms that specifications use bind like any other."""

from harness import check, write

SPECIFICATION = """
    # Feature: Checkout

    - **FR-001**: Totals are in cents.
    - **FR-002a** Members ship free.
    - SHA-256 is used for receipts.

    | ID | Requirement |
    |---|---|
    | REQ-SEC-1.2 | Cards are never stored. |
    """


def test_long_ids_can_be_covered_pending_delivered_and_audited(site):
    write(site.control / "intent.md", SPECIFICATION)
    write(site.workspace / "README", "A shop.")
    gates = {"merge": {"cover_all_intent": True}}
    site.policy(gates=gates)
    site.visible(check("V1", "true", covers="FR-001"))
    site.run("approve")
    site.run("verify")
    [reason] = site.json("gate", "merge", status=1)["reasons"]
    assert reason["promises"] == ["FR-002a", "REQ-SEC-1.2"]

    site.policy(gates=gates, pending=["REQ-SEC-1.2"])
    site.visible(check("V1", "true", covers="FR-001, FR-002a"),
                 check("V2", "true", covers="REQ-SEC-1.2"))
    entry = str(site.earn())
    site.run("gate", "merge", "--delivers", "REQ-SEC-1.2")
    site.run("deliver", "REQ-SEC-1.2")
    site.run("incident", "add", "INC-1", "A card was logged.", "--promise", "REQ-SEC-1.2")
    assert "REQ-SEC-1.2  Cards are never stored." in site.run("why", entry).stdout
    site.run("log", "--verify")
