package main

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"image"
	"io"
	"time"

	"usher/internal/rfbtest"
	"usher/protocols"
)

// extras are what some seats do beside their work on files: one in every so many, which are primes so that
// all combinations come up.
var extras = []struct {
	every int
	do    func(*driver)
}{
	{5, (*driver).notes},
	{7, (*driver).hangUp},
	{11, (*driver).view},
	{13, (*driver).ask},
	{17, (*driver).undo},
	{19, (*driver).comeBack},
	{29, (*driver).application},
}

// life is that of the nth seat, with at least 20 calls of the tools. Every third is an agent's run.
func (v *driver) life(n int) {
	v.create()
	if n%3 == 0 {
		v.inRun(v.work)
	} else {
		v.work()
	}
	for _, extra := range extras {
		if n%extra.every == 0 {
			extra.do(v)
		}
	}
	v.remove(true)
}

func (v *driver) work() {
	v.screenshot()
	v.upload("name.txt", v.name)
	v.sh("cat name.txt", v.name)
	v.seeEmpty()
	for i := range 3 {
		word := rand.Text()
		v.sh(fmt.Sprintf("echo %s > %d.txt", word, i), "")
		v.seeEmpty()
		v.sh(fmt.Sprintf("read -r word < %d.txt; echo $word", i), word+"\n")
		v.seeEmpty()
	}
	v.sh("seq 1000 > numbers; wc -l < numbers", "1000\n")
	v.sh("sleep 600 > /dev/null 2>&1 &", "") // which only the seat's removal ends
	v.copyAndPaste()
	v.seeEmpty()
	v.download("name.txt", v.name)
	v.d.noteCgroups()
}

func (v *driver) upload(name, content string) {
	v.do("upload", func() error {
		var packed bytes.Buffer
		w := tar.NewWriter(&packed)
		err := w.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))})
		_, _ = io.WriteString(w, content) // Close tells
		return errors.Join(err, w.Close(), v.seat.Upload(v.ctx, "/workspace", &packed))
	})
}

func (v *driver) download(name, want string) {
	v.do("download", func() error {
		packed, err := v.seat.Download(v.ctx, "/workspace/"+name)
		if err != nil {
			return err
		}
		defer func() { _ = packed.Close() }()
		r := tar.NewReader(packed)
		if _, err := r.Next(); err != nil {
			return err
		}
		content, err := io.ReadAll(r)
		v.expect(err != nil || string(content) == want, "%s should hold %q, not %q", name, want, content)
		return err
	})
}

// inRun does some work as a run, with a replay.
func (v *driver) inRun(work func()) {
	v.do("lead a run", func() error {
		run, _, leave, err := v.d.LeadRun(v.ctx, protocols.RunRequest{Seat: v.name, Task: "Keep busy."})
		if err != nil {
			return err
		}
		defer leave()
		v.run = run.ID
		work()
		v.run = ""
		if err := errors.Join(
			v.d.RecordRun(v.ctx, run.ID, protocols.RunEvent{Kind: "usage", Turns: 1, InputTokens: 900, OutputTokens: 40}),
			v.d.RecordRun(v.ctx, run.ID, protocols.RunEvent{Kind: "end", Reason: "done", Answer: v.name}),
		); err != nil {
			return err
		}
		run, err = v.d.Run(v.ctx, run.ID)
		v.expect(err != nil || run.Answer == v.name && run.InputTokens == 900 && run.Calls > 0 && !run.Running, "the run is %+v", run)
		return err
	})
}

func (v *driver) notes() {
	code := rand.Text()
	v.do("add notes", func() error {
		_, err := v.seat.AddNotes(v.ctx, "The door code is "+code, "Invoices go out on Fridays.")
		return err
	})
	v.see(protocols.SeeRequest{What: "memory", Query: "door"}, code)
}

// hangUp goes away in the middle of a command. The next call would wait for that if it went on.
func (v *driver) hangUp() {
	v.do("hang up", func() error {
		ctx, hangUp := context.WithCancel(v.ctx)
		defer hangUp()
		go func() {
			for ctx.Err() == nil {
				if _, err := v.seat.Stat(v.ctx, "/workspace/begun"); err == nil {
					hangUp()
				}
				time.Sleep(20 * time.Millisecond)
			}
		}()
		reply, err := v.seat.Sh(ctx, protocols.ShRequest{Command: ": > begun; sleep 600", TimeoutS: 600})
		v.expect(ctx.Err() != nil, "the command ended by itself: %s %v", reply.Text, err)
		return nil
	})
	v.sh("echo next", "next\n")
}

// view takes the whole screen over VNC.
func (v *driver) view() {
	v.do("view it", func() error {
		conn, err := v.seat.RFB(v.ctx, "watch")
		if err != nil {
			return err
		}
		viewer := rfbtest.Connect(conn, rfbtest.Options{})
		defer viewer.Close()
		viewer.SetEncodings(rfbtest.ZRLE)
		viewer.Request(false, image.Rectangle{Max: viewer.Size})
		err = viewer.Until(func() bool { return viewer.Received > 0 })
		v.expect(err != nil || viewer.Size == image.Pt(1280, 800), "the viewer's screen is %v", viewer.Size)
		return err
	})
}

// ask has one question answered, and leaves another open.
func (v *driver) ask() {
	var asked, answered protocols.AskReply
	v.call("ask", protocols.AskRequest{For: "help", Text: "Which folder?"}, &asked)
	v.do("answer", func() error {
		_, err := v.d.Decide(v.ctx, asked.ID, protocols.Decision{Status: protocols.StatusDone, Answer: v.name})
		return err
	})
	v.call("ask", protocols.AskRequest{ID: asked.ID}, &answered)
	v.expect(answered.Answer == v.name, "the answer should be the seat's name: %s", answered.Text)
	v.call("ask", protocols.AskRequest{For: "help", Text: "Anything else?"}, &asked)
}

func (v *driver) undo() {
	v.sh("rm name.txt", "")
	v.do("undo", func() error {
		_, err := v.seat.Undo(v.ctx)
		return err
	})
	v.sh("cat name.txt", v.name)
}

// comeBack removes the seat, and finds its files in the next of that name.
func (v *driver) comeBack() {
	v.remove(false)
	v.create()
	v.sh("cat name.txt", v.name)
}

func (v *driver) application() {
	v.inRun(func() {
		v.openEditor()
		v.edit()
		v.screenshot()
	})
	v.view()
}

// visit is some work in the seat that lives through the whole soak, with its editor.
func (v *driver) visit() {
	v.inRun(func() {
		v.edit()
		word := rand.Text()
		v.sh("echo "+word+" | tee latest", word+"\n")
	})
	v.view()
}
