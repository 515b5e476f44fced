package worldline

import (
	"testing"

	"usher/protocols"
)

func (f *fixture) proposal() protocols.Proposal {
	f.t.Helper()
	p, err := f.Proposal("", noTerms, true)
	check(f.t, err)
	return p
}

func TestWhatTheHistoryCannotCompareIsNamedByProposalsAndSyncs(t *testing.T) {
	f := newFixture(t)
	f.limits.fileBytes = 4
	f.call("mkdir d; echo large > d/f")
	check(t, f.Copied())
	f.call("echo edited > d/f")
	want := []protocols.SkippedFile{{Path: "d/f", Why: "it may have changed, but the history keeps no file of over 4 B"}}
	same(t, f.proposal().LeftOut, want)
	done, err := f.Sync(streamOf(t, "d/", "", "d/f", "the person's"), noTerms, "", noLedger)
	check(t, err)
	same(t, done.Left, want)
	same(t, f.sh("cat d/f"), "edited\n")
}

func TestWhatIsExcludedLaterIsNoConflict(t *testing.T) {
	f := newFixture(t)
	f.call("mkdir bin; echo 1 | tee bin/built bin/other")
	check(t, f.Copied())
	f.call("echo 2 > bin/built")
	terms := Terms{Excluded: func(path string, isDir bool) bool { return path == "bin" && isDir }}
	done, err := f.Sync(streamOf(t), terms, "", noLedger)
	check(t, err)
	same(t, done.Conflicts, nil)
	same(t, f.sh("grep -r . *"), "bin/built:2\n")
}

func TestBuildProductsLeaveRoomForASourceFilesDiff(t *testing.T) {
	f := newFixture(t)
	f.call("mkdir build; truncate -s 1M build/{1..16}; echo new > source")
	p := f.proposal()
	same(t, p.Changes[len(p.Changes)-1].Patch, "@@ -0,0 +1,1 @@\n+new\n")
}

func TestAnApplyOfAnotherBranchIsNotProposedBack(t *testing.T) {
	f := newFixture(t)
	f.call("echo 1 > f")
	check(t, f.Copied())
	f.exact(f.Branch("try", noLedger))
	f.call("echo 2 > f")
	f.exact(f.Branch("main", noLedger))
	check(t, f.Applied(noTerms, protocols.Commit{Kind: protocols.CommitApply}, "try"))
	same(t, len(f.proposal().Changes), 0)
	_, err := f.Sync(streamOf(t, "f", "2\n"), noTerms, "", noLedger)
	check(t, err)
	same(t, f.sh("cat f"), "2\n")
}
