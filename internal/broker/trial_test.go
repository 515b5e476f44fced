package broker

import (
	"io"
	"strings"
	"testing"

	"usher/protocols"
)

func TestAHealthyCandidateStaysUntilAReboot(t *testing.T) {
	t.Parallel()
	r := newRig(t, candidates)
	r.try("a", Healthy)
	r.stop()
	r.start()
	r.did("activate-a probe-a")
	if active := must(r.Status(t.Context())).Active; active == nil || active.Candidate != "a" {
		t.Fatalf("active: %v", active)
	}
	r.stop()
	r.options.Boot = "second"
	r.start()
	r.did("restore-a")
	if active := must(r.Status(t.Context())).Active; active != nil {
		t.Fatalf("active: %v", active)
	}
}

func TestAFailureRestoresTheFormerCandidate(t *testing.T) {
	t.Parallel()
	r := newRig(t, candidates)
	r.shell("touch fail-activate-b")
	if change := r.try("b", Restored, "its activation failed (exit status 1)"); strings.Contains(change.String(), "activate-b") {
		t.Errorf("an activation's output is for root alone: %s", change)
	}
	r.did("activate-b restore-b")
	r.try("a", Healthy)
	r.shell("mv fail-activate-b fail-probe-b")
	r.try("b", Restored, "the probe failed", `printed: "probe-b"`)
	r.did("activate-a probe-a restore-a activate-b probe-b restore-b activate-a")
	contains(t, r.ledger.String(), "try b person, restore b, restored b, try a person, healthy a, try b person, restore b, restored b")
}

func TestAStepThatTimesOutIsEndedWithItsChildrenAndRolledBack(t *testing.T) {
	t.Parallel()
	r := newRig(t, `probe_timeout = "1500ms"`+"\n"+candidates)
	pipe, ended := r.hanging("probe-a", "")
	contains(t, (<-ended).String(), "rolled back", "the probe timed out after 1.5s")
	must(io.ReadAll(pipe))
	r.did("activate-a probe-a restore-a")
}

func TestOneChangeIsMadeAtATimeAndAStopRollsItBack(t *testing.T) {
	t.Parallel()
	r := newRig(t, candidates)
	_, ended := r.hanging("activate-a", "")
	refused(t, errorOf(r.Try(t.Context(), Trial{Candidate: "b", Approved: true})), protocols.Limit, "one change at a time", `trying "a"`)
	refused(t, errorOf(r.Promote(t.Context(), "a")), protocols.Limit)
	refused(t, errorOf(r.Restore(t.Context())), protocols.Limit)
	contains(t, must(r.Status(t.Context())).Open.String(), "a is being tried")
	r.ledger.fill()
	r.stop()
	contains(t, (<-ended).String(), "rolled back", "cut short")
	r.did("activate-a restore-a")
}

func TestWhatADeadBrokerLeftIsRestoredWhateverItsFileNowSays(t *testing.T) {
	t.Parallel()
	r := newRig(t, candidates)
	r.hanging("activate-a", "key")
	r.shell("cp -a state at-death")
	r.stop()
	r.shell("rm -r did state; mv at-death state")
	r.write("broker.toml", "broken")
	contains(t, Serve(t.Context(), r.options).Error(), "is refused")
	r.did("restore-a")

	r.write("broker.toml", candidates)
	r.start()
	contains(t, must(r.Outcome(t.Context(), "key")).String(), "rolled back", "the broker died")
	contains(t, must(r.Try(t.Context(), Trial{Candidate: "a", Key: "key"})).String(), "the broker died")
	refused(t, errorOf(r.Outcome(t.Context(), "another")), protocols.NotFound)
	r.did("")
}

func TestAFailedRestoreStopsAllChangesUntilAPersonActs(t *testing.T) {
	t.Parallel()
	r := newRig(t, candidates)
	r.shell("touch fail-probe-a fail-restore-a")
	r.try("a", Stuck, "the probe failed", "the restore failed")
	r.stop()
	r.start()
	refused(t, errorOf(r.Try(t.Context(), Trial{Candidate: "b", Approved: true})), protocols.Denied, "usher broker restore")
	r.did("activate-a probe-a restore-a restore-a")
	must(r.Forget(t.Context()))
	r.try("a", Stuck)
	r.shell("rm did fail-restore-a")
	contains(t, must(r.Restore(t.Context())).String(), "is restored")
	r.try("b", Healthy)
	r.did("restore-a activate-b probe-b")
}

func TestARebootEndsTheActiveCandidateThoughAnotherIsStuck(t *testing.T) {
	t.Parallel()
	for do, steps := range map[string]string{"restore": "restore-b restore-a", "forget": ""} {
		r := newRig(t, candidates)
		r.try("a", Healthy)
		r.shell("touch fail-probe-b fail-restore-b")
		r.try("b", Stuck)
		r.stop()
		r.options.Boot = "second"
		r.start()
		r.shell("rm did fail-restore-b")
		contains(t, must(call[Change](t.Context(), r.Client, request{Do: do})).String(), "b was rolled back")
		r.did(steps)
		refused(t, errorOf(r.Promote(t.Context(), "a")), protocols.BadRequest, "no candidate is active")
		r.try("b", Restored)
		r.did("activate-b probe-b restore-b")
	}
}

func TestOnlyTheActiveHealthyCandidateIsPromoted(t *testing.T) {
	t.Parallel()
	r := newRig(t, candidates)
	refused(t, errorOf(r.Promote(t.Context(), "a")), protocols.BadRequest, "no candidate is active")
	r.try("b", Healthy)
	refused(t, errorOf(r.Promote(t.Context(), "a")), protocols.BadRequest, "the active candidate is b")
	refused(t, errorOf(r.Promote(t.Context(), "b")), protocols.BadRequest, "without a promote command")
	r.try("a", Healthy)
	r.shell("rm did; touch fail-probe-a")
	contains(t, errorOf(r.Promote(t.Context(), "a")).Error(), "no longer healthy")
	r.shell("rm fail-probe-a")
	must(r.Promote(t.Context(), "a"))
	r.stop()
	r.options.Boot = "second"
	r.start()
	r.did("probe-a probe-a promote-a")
}

func TestNothingRunsForARequestThatIsRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, candidates)
	try := func(asked Trial) error { return errorOf(r.Try(t.Context(), asked)) }
	refused(t, try(Trial{Candidate: r.path("step"), Approved: true}), protocols.NotFound, "The candidates are: a, b")
	refused(t, try(Trial{Candidate: "b"}), protocols.Denied, "a person's approval")

	shown := must(must(r.Status(t.Context())).Find("b"))
	r.write("broker.toml", strings.Replace(candidates, "activate-b", "something else", 1))
	refused(t, try(Trial{Candidate: "b", Digest: shown.Digest, Approved: true}), protocols.Denied, "has been changed")

	r.write("broker.toml", strings.Replace(candidates, `step", "restore-a`, `missing", "restore-a`, 1))
	contains(t, try(Trial{Candidate: "a"}).Error(), "missing", "mend the command in")
	r.write("broker.toml", candidates)
	r.shell("chmod g+w step")
	contains(t, try(Trial{Candidate: "a"}).Error(), "others than root can change", "step")
	r.shell("chmod g-w step; chmod o+w broker.toml")
	contains(t, try(Trial{Candidate: "a"}).Error(), "others than root can change", "broker.toml")
	r.shell("chmod o-w broker.toml")
	contains(t, r.ledger.String(), "refuse b, refuse b, refuse a, refuse a, refuse a")

	r.ledger.fill()
	refused(t, try(Trial{Candidate: "a"}), protocols.LedgerUnavailable)
	r.did("")
}

func TestADaemonSpeaksOnlyForTheFilesUsersAndNeverAsRoot(t *testing.T) {
	t.Parallel()
	r := newRig(t, `users = ["54320", 54321]`+"\n"+candidates)
	listed, stranger := Client{r.socket, 54321}, Client{r.socket, 54322}
	refused(t, errorOf(stranger.Status(t.Context())), protocols.Denied, "user 54322 may not")
	refused(t, errorOf(stranger.Try(t.Context(), Trial{Candidate: "a"})), protocols.Denied)
	must(listed.Try(t.Context(), Trial{Candidate: "a"}))
	for _, do := range []string{"promote", "restore", "forget", "build", "rm", "log"} {
		refused(t, errorOf(call[any](t.Context(), listed, request{Do: do, Trial: Trial{Candidate: "a"}})), protocols.Denied, "only root")
	}
	r.did("activate-a probe-a")
	contains(t, Serve(t.Context(), r.options).Error(), "another broker")
}
