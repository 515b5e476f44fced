package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"

	"usher/protocols"
)

// itemLook is how a request with details is shown.
type itemLook struct {
	// gist comes before its text in a list.
	gist string
	// facts are pairs of a label and a value, which is never cut short.
	facts [][2]string
	// deed is what an approval does, as in "sends it".
	deed string
}

// itemLooks has a look for each kind of request with details.
var itemLooks = map[string]func(protocols.InboxItem) itemLook{
	"apply":     applyLook,
	"host":      hostLook,
	"message":   messageLook,
	"package":   packageLook,
	"candidate": candidateLook,
}

func lookOf(item protocols.InboxItem) itemLook {
	if look := itemLooks[item.For]; look != nil {
		return look(item)
	}
	return itemLook{}
}

func hostLook(item protocols.InboxItem) itemLook {
	look := itemLook{gist: string(item.Hosts), deed: "lets the seat reach those hosts for as long as it lasts"}
	for _, host := range item.Hosts.List() {
		look.facts = append(look.facts, [2]string{"Host", host})
	}
	return look
}

func messageLook(item protocols.InboxItem) itemLook {
	m := item.Details.Message
	look := itemLook{gist: "to " + m.Destination, deed: "sends it"}
	if m.Subject != "" {
		look.gist += ": " + m.Subject
	}
	look.facts = [][2]string{{"Via", fmt.Sprintf("%s, to the destination %s", m.Via, m.Destination)}, {"From", m.From}, {"To", m.To}, {"Subject", m.Subject}}
	return look
}

func packageLook(item protocols.InboxItem) itemLook {
	p := item.Details.Packages
	all := fmt.Sprintf("%s, %s", count(p.Count, "package"), humanize.IBytes(uint64(p.Size)))
	return itemLook{
		gist: p.Names, deed: "installs that in the seat, and leaves this machine's own system as it is",
		facts: [][2]string{{"Packages", p.Names}, {"About", p.About}, {"In all", all}},
	}
}

func candidateLook(item protocols.InboxItem) itemLook {
	c := item.Details.Candidate
	return itemLook{
		gist: c.Name, deed: "activates it on this machine, until a reboot or a failed probe",
		facts: [][2]string{{"Candidate", c.Name}, {"About", c.About}, {"System", c.System}},
	}
}

func describeItem(item protocols.InboxItem) string {
	text := fmt.Sprintf("%s: the seat %s asks for %s\n\n%s\n\n", item.ID, item.Seat, item.For, itemBody(item))
	rows := [][]string{{"Status", string(item.Status)}, {"Asked", localTime(item.Created)}}
	if item.Run != "" {
		rows = append(rows, []string{"Run", item.Run})
	}
	text += table(append(rows, []string{"Hash", item.Hash}))
	if item.Answer != "" {
		text += "\nYour answer:\n" + indent("  | ", item.Answer) + "\n"
	}
	if item.Result.State != "" {
		text += "\n" + resultLine(item) + "\n"
	}
	return text
}

// itemBody is all that an approval is of.
func itemBody(item protocols.InboxItem) string {
	var facts strings.Builder
	for _, fact := range lookOf(item).facts {
		if fact[1] != "" {
			fmt.Fprintf(&facts, "  %-9s %s\n", fact[0], strings.ReplaceAll(visible(fact[1]), "\n", `\n`))
		}
	}
	return facts.String() + indent("  | ", visible(item.Text))
}

func resultLine(item protocols.InboxItem) string {
	return strings.TrimSpace(fmt.Sprintf("Result: %s. %s", item.Result.State, item.Result.Text))
}

// visible is safe, and also spells out what has no shape, as that can carry words unseen.
func visible(text string) string {
	var out strings.Builder
	for _, r := range safe(text) {
		switch {
		case !unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
			out.WriteRune(r)
		case r > 0xffff:
			fmt.Fprintf(&out, `\U%08x`, r)
		default:
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return out.String()
}

// standing is an item's status, or what has come of its approval.
func standing(item protocols.InboxItem) string {
	if onlyAnswered(item) {
		return "answered"
	}
	return cmp.Or(string(item.Result.State), string(item.Status))
}

// onlyAnswered says that a request for a deed got words alone. Its status, done, would read as if the deed were.
func onlyAnswered(item protocols.InboxItem) bool {
	return item.Status == protocols.StatusDone && lookOf(item).deed != ""
}

const gistWidth = 80

// gist names all of a request's hosts or packages or none, as an approval covers those that were cut off too.
func gist(item protocols.InboxItem) string {
	if len(item.Hosts+": …") > gistWidth {
		return fmt.Sprintf("%s; read `usher inbox show %s` first: %s", count(len(item.Hosts.List()), "host"), item.ID, item.Text)
	}
	if names := item.Details.Packages.Names; len(names+": …") > gistWidth {
		return fmt.Sprintf("%s; read `usher inbox show %s` first: %s", count(len(strings.Fields(names)), "package"), item.ID, item.Text)
	}
	if first := lookOf(item).gist; first != "" {
		return first + ": " + item.Text
	}
	return item.Text
}

func wentWrong(item protocols.InboxItem) bool {
	return item.Result.State == protocols.ResultFailed || item.Result.State == protocols.ResultUncertain
}

func undelivered(item protocols.InboxItem) bool { return item.For == "message" && wentWrong(item) }

// replyHint names the ways to settle a request, if it needs that.
func replyHint(item protocols.InboxItem) string {
	switch deed := lookOf(item).deed; {
	case undelivered(item):
		return fmt.Sprintf("`usher inbox resend %s` sends it again; `usher inbox drop %[1]s` gives it up.", item.ID)
	case onlyAnswered(item):
		return "An answer is no approval, so nothing was carried out. The agent can ask again."
	case item.Status != protocols.StatusPending:
		return ""
	case item.For == "wake":
		return fmt.Sprintf("Settle it with `usher inbox approve %s` or `usher inbox deny %[1]s`. `usher wake ls` shows how the wake-up stands.", item.ID)
	case deed != "":
		return fmt.Sprintf("`usher inbox approve %s` %s; `usher inbox deny %[1]s` does not.", item.ID, deed)
	}
	return fmt.Sprintf("Reply with `usher inbox answer %s TEXT`, or approve or deny it.\n"+
		"Or do it yourself: `usher watch %s`, `usher take %[2]s`, and then `usher release %[2]s`.", item.ID, item.Seat)
}

// describeDecision words an entry of the kind inbox.
func describeDecision(entry protocols.LedgerEntry) string {
	var item protocols.InboxItem
	_ = json.Unmarshal(entry.Body, &item) // an altered body gives fewer words
	deed := map[protocols.Status]string{protocols.StatusApproved: "approved", protocols.StatusDenied: "denied"}[item.Status]
	switch state := item.Result.State; {
	case state == protocols.ResultDropped:
		deed = "dropped"
	case state != "" && state != protocols.ResultRunning:
		return fmt.Sprintf("%s (%s): %s", item.ID, item.For, resultLine(item))
	}
	return strings.TrimSuffix(fmt.Sprintf("%s %s %s (%s): %s", userName(entry.Actor), cmp.Or(deed, "answered"), item.ID, item.For, item.Answer), ": ")
}

func (a *app) reportItem(item protocols.InboxItem) {
	a.report(item, strings.TrimRight(describeItem(item)+"\n"+replyHint(item), "\n"))
}
