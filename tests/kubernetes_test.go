//go:build slow

package tests_test

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	"usher/internal/chattest"
	"usher/internal/eval"
)

func TestKubernetesTakesTheManifestsAndTheirCommandsRun(t *testing.T) {
	inOwnNetwork(t, func(t *testing.T) {
		c := newCluster(t)
		c.follow("Daemons", "")
		c.checkStrictly()
		c.runDaemons()
		c.runEvaluation()
	})
}

// checkStrictly also shows that the server would refuse a mistake.
func (c *cluster) checkStrictly() {
	const apply = "kubectl apply --validate=strict --warnings-as-errors --dry-run=server -f "
	equal(c.t, strings.Count(c.sh(apply+"deploy/kubernetes"), "(server dry run)"), 8)
	for edit, want := range map[string]string{"s/procMount/procMounts/": "unknown field", "/hostUsers/d": "hostUsers"} {
		_, err := c.try("sed '" + edit + "' deploy/kubernetes/eval.yaml | " + apply + "-")
		contains(c.t, fmt.Sprint(err), want)
	}
}

// askPod asks as a kubelet does, which checks no certificate.
func askPod(url string) (string, error) {
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}
	response, err := (&http.Client{Transport: transport}).Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}

// serve runs a daemon's pod while a client's script does. They take turns, as they share the test's ports.
func (c *cluster) serve(p pod, script string) (output, metrics string) {
	terminate, wait := c.run(p)
	container := p.Spec.Containers[0]
	probe := func(h httpProbe) error {
		_, err := askPod(fmt.Sprintf("%s://127.0.0.1:%d%s", strings.ToLower(h.HTTPGet.Scheme), p.port(h.HTTPGet.Port), h.HTTPGet.Path))
		return err
	}
	awaitCluster(c.t, p.Metadata.Name, func() error { return probe(container.StartupProbe) })
	check(c.t, probe(container.LivenessProbe))
	check(c.t, probe(container.ReadinessProbe))
	output = c.sh(fmt.Sprintf("export USHER_HOST=localhost:%d USHER_CA=tls.crt USHER_TOKEN_FILE=token\n%s", p.port("api"), script))
	equal(c.t, p.Metadata.Annotations["prometheus.io/port"], strconv.Itoa(p.port("metrics")))
	metrics, err := askPod(fmt.Sprintf("http://127.0.0.1:%d/metrics", p.port("metrics")))
	check(c.t, err)
	terminate()
	_, err = wait()
	check(c.t, err)
	return output, metrics
}

func (c *cluster) runDaemons() {
	pods := c.pods("daemon", 2)
	_, metrics := c.serve(pods[0], `usher seat new a; usher sh a 'echo kept > note.txt'; usher sh a 'rm note.txt'`)
	contains(c.t, metrics, "usher_seats 1", `usher_calls_total{code="ok",tool="sh"} 2`)
	c.serve(pods[0], `usher seat export a -o a.tgz`) // its claim has kept the seat
	output, _ := c.serve(pods[1], `usher seat import a.tgz; usher history undo a; usher act a open mousepad note.txt`)
	contains(c.t, output, "note.txt - Mousepad", "kept")

	// The Service and the policy choose these pods, and name ports that they have.
	for _, object := range []string{"service/usher -o jsonpath={.spec.selector}", "networkpolicy/usher -o jsonpath={.spec.podSelector.matchLabels}"} {
		var selector map[string]string
		check(c.t, json.Unmarshal([]byte(c.sh("kubectl -n usher get "+object)), &selector))
		for label, value := range selector {
			equal(c.t, pods[0].Metadata.Labels[label], value)
		}
	}
	for _, name := range strings.Fields(c.sh("kubectl -n usher get service,networkpolicy -o jsonpath='{..targetPort} {..ingress..port}'")) {
		equal(c.t, pods[0].port(name) != 0, true)
	}
}

func (c *cluster) runEvaluation() {
	t := c.t
	server := chattest.Play(t, func(r chattest.Request) http.HandlerFunc {
		if len(r.Messages) == 2 {
			return shCall("echo 1 > out")
		}
		return chattest.Say("Done.")
	})
	check(t, os.Mkdir(c.dir+"/my-tasks", 0o700))
	for _, want := range []string{"1", "2"} {
		check(t, os.WriteFile(c.dir+"/my-tasks/write-"+want+".toml", []byte("version = 1\ninstruction = 'Write.'\ncheck.script = 'grep "+want+" /workspace/out'\n"), 0o600))
	}
	model := []string{"USHER_MODEL=openai:m", "OPENAI_BASE_URL=" + server.URL}
	c.follow("An evaluation", "printf '%s\\n' "+strings.Join(model, " ")+" > model.env")

	var waits []func() (string, error)
	for _, p := range c.pods("eval", 3) {
		_, wait := c.run(p)
		waits = append(waits, wait)
	}
	for _, wait := range waits {
		_, err := wait()
		check(t, err)
	}
	c.sh("kubectl apply -f deploy/kubernetes/merge.yaml")
	_, wait := c.run(c.pods("merge", 1)[0])
	log, err := wait()
	check(t, err)
	var merged eval.Report
	check(t, json.Unmarshal([]byte(log), &merged))
	equal(t, fmt.Sprint(merged.Models[0].Passed, "/", merged.Models[0].Judged), "3/6")
	equal(t, strings.Count(string(must(os.ReadFile(c.dir+"/claim-usher-results/all/report.html"))), `data-replay="&lt;`), 6)

	check(t, os.Rename(c.dir+"/my-tasks", c.dir+"/suite"))
	whole, _ := newDaemon(t, model...).evaluate(true, c.dir+"/suite", "--repeat", "3")
	sameReport(t, merged, whole)
}
