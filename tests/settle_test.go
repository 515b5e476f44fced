package tests_test

import (
	"fmt"
	"testing"

	"usher/protocols"
)

// deadSpace is a pixel of the panel where there is nothing.
const deadSpace = "1200,760"

func TestEachClickOnABlockingButtonReportsItsOwnEffect(t *testing.T) {
	withPanel(t, func(_ *testing.T, s seat) {
		for n := 1; n <= 50; n++ {
			s.gives(protocols.Changed, click("button:Slow"), fmt.Sprintf(`"Count: %d"`, n))
			if n%10 == 0 {
				s.gives(protocols.NoEffect, click(deadSpace))
			}
		}
	})
}

func TestAClickOnDeadSpaceHasNoEffectWhateverMovesBesideIt(t *testing.T) {
	withPanel(t, func(_ *testing.T, s seat) {
		for range 10 {
			s.gives(protocols.NoEffect, click(deadSpace))
		}
		s.act(protocols.Step{Do: "move", On: "button:Alpha"}) // leaving it changes pixels
		s.gives(protocols.NoEffect, click(deadSpace))
	})
}

func TestAStoppedProcessIsHungAndGetsNoLateClick(t *testing.T) {
	withPanel(t, func(t *testing.T, s seat) {
		s.sh("pkill -STOP -x python3")
		reply := s.gives(protocols.Hung, click("button:Alpha"), "does not answer")
		equal(t, reply.Done, 0)
		contains(t, s.see(protocols.SeeRequest{}).Text, "does not answer", `button "Alpha"`)

		s.sh("pkill -CONT -x python3")
		s.gives(protocols.Changed, click("button:Rename"), `"Beta"`)
		s.happened("clicked Rename")
	})
}

func TestAHandlerThatNeverReturnsIsHungAndEndsTheBatch(t *testing.T) {
	s := openPanel(t)
	reply := s.act(click("button:Freeze"), click("button:Alpha"))
	equal(t, reply.Outcome, protocols.Hung)
	equal(t, reply.Done, 1)
}

func TestAScreenThatKeepsChangingIsBusy(t *testing.T) {
	withApp(t, "traps.py", func(_ *testing.T, s seat) { s.gives(protocols.Busy, click("button:Count")) })
}

func TestWaitSeesWhatATimerDoes(t *testing.T) {
	withPanel(t, func(t *testing.T, s seat) {
		contains(t, s.act(click("button:Later"), waitFor(":Arrived")).Text, `text "Arrived"`)
		s.act(protocols.Step{Do: "wait", On: ":Waiting", Gone: true}, protocols.Step{Do: "wait", MS: 1})
		_, message := s.refused(protocols.Timeout, protocols.Step{Do: "wait", On: "button:Alpah", TimeoutS: 0.1})
		contains(t, message, `button "Alpha"`)
	})
}
