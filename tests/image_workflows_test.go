//go:build slow

package tests_test

import (
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// A workflow starts its servers in a container's network, and returns the task, which begins with a new seat.
var workflows = []struct {
	name    string
	prepare func(*agentOS) (task func())
}{
	{"clone, analyse and post", cloneAndPost},
	{"load a page and extract data", loadPage},
	{"send an approved mail", sendMail},
	{"convert an image and read a PDF", convertAndRead},
	{"query a database", queryDatabases},
}

// host runs a script outside the container, in a new folder that it returns.
func (p *agentOS) host(script string) string {
	p.t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = p.t.TempDir()
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + command.Dir}
	if output, err := command.CombinedOutput(); err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return command.Dir
}

// serve answers at the container's localhost:8000 with a folder's files, and passes on what is posted there.
func (p *agentOS) serve(dir string) <-chan string {
	posted, routes := make(chan string, 4), http.NewServeMux()
	routes.Handle("GET /", http.FileServer(http.Dir(dir)))
	routes.HandleFunc("POST /", func(_ http.ResponseWriter, r *http.Request) { posted <- string(must(io.ReadAll(r.Body))) })
	p.join()
	serveAt(p.t, "127.0.0.1:8000", routes)
	return posted
}

func cloneAndPost(p *agentOS) func() {
	posted := p.serve(p.host(`git init -q && printf 'def a(): pass\ndef b(): pass\n' >lib.py && git add . &&
		git -c user.name=test -c user.email=test@example.com commit -qm 'add two functions' && git update-server-info`))
	return func() {
		p.run("usher", "seat", "new", "a", "--allow", "localhost:8000")
		p.sh(`git clone -q http://localhost:8000/.git project && cd project
			python3 -c 'import ast; print(len(ast.parse(open("lib.py").read()).body))' |
				jq -c --arg last "$(git log -1 --format=%s)" '{functions: ., $last}' | curl -fsS --json @- http://localhost:8000/reports`)
		equal(p.t, received(p.t, posted, "the report"), `{"functions":2,"last":"add two functions"}`+"\n")
	}
}

func loadPage(p *agentOS) func() {
	p.serve(p.host(`echo '{"Tea": 3, "Cake": 4}' >prices.json
		echo '<title>Prices</title><table border><tr><th>Item<th>Price</table><script>
			fetch("prices.json").then(r => r.json()).then(prices => Object.entries(prices).forEach(([item, price]) =>
				document.querySelector("table").insertRow().innerHTML = "<td>" + item + "<td>EUR " + price))</script>' >index.html`))
	return func() {
		p.run("usher", "seat", "new", "a", "--forward", "8000")
		p.run("usher", "act", "a", "open", "chromium", "http://localhost:8000/")
		p.run("usher", "act", "a", "wait", "cell:Cake", "--timeout", "60s")
		contains(p.t, p.run("usher", "see", "a", "--find", "table"), "Tea", "EUR 3", "Cake", "EUR 4")
	}
}

func sendMail(p *agentOS) func() {
	p.join()
	server := newMailServer(p.t, "starttls")
	certificate := must(os.ReadFile(server.pem))
	server.pem = "/etc/usher/ca.pem"
	for name, text := range map[string]string{"ca.pem": string(certificate), "password": "open sesame", "config.toml": server.config("user = 'usher'\npassword_file = 'password'")} {
		check(p.t, os.WriteFile(filepath.Join(p.config, name), []byte(text), 0o644))
	}
	return func() {
		var request struct{ ID, Status string }
		p.run("usher", "seat", "new", "a")
		text := p.sh(`node -p '"The total is " + [3, 4].reduce((a, b) => a + b)'`)
		check(p.t, json.Unmarshal([]byte(p.run("usher", "ask", "a", "message", text, "--to", "team", "--subject", "Total", "--json")), &request))
		equal(p.t, request.Status, "pending")
		equal(p.t, len(server.mails), 0)
		p.run("usher", "inbox", "approve", request.ID)
		mail := server.next()
		equal(p.t, fmt.Sprint(mail.Login, " ", mail.To, " ", strings.TrimSpace(mail.Body)), "true ana@example.com bo@example.com The total is 7")
	}
}

func convertAndRead(p *agentOS) func() {
	// A PDF with no table of its objects, which readers work out.
	dir := p.host(`printf '%s\n' '%PDF-1.4' '1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj' '2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj' \
		'3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 300 99]/Contents 4 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj' \
		'4 0 obj <</Length 44>> stream' 'BT /F 12 Tf 9 50 Td (Invoice: EUR 7) Tj ET ' 'endstream endobj' 'trailer <</Root 1 0 R/Size 5>>' >bill.pdf`)
	red, file := image.NewRGBA(image.Rect(0, 0, 640, 480)), must(os.Create(filepath.Join(dir, "red.png")))
	draw.Draw(red, red.Rect, image.NewUniform(color.RGBA{R: 255, A: 255}), image.Point{}, draw.Src)
	check(p.t, png.Encode(file, red))
	check(p.t, file.Close())
	posted := p.serve(dir)
	return func() {
		p.run("usher", "seat", "new", "a", "--forward", "8000")
		equal(p.t, p.sh(`curl -fsS --remote-name-all 'localhost:8000/{red.png,bill.pdf}'
			convert red.png -resize 50% -negate small.jpg
			ffmpeg -v error -i small.jpg -vf scale=80:-1 tiny.png
			curl -fsS --data-binary @tiny.png localhost:8000
			qpdf --warning-exit-0 bill.pdf mended.pdf && pdftotext mended.pdf - | head -1`), "Invoice: EUR 7")
		tiny := must(png.Decode(strings.NewReader(received(p.t, posted, "the image"))))
		r, g, b, _ := tiny.At(40, 30).RGBA()
		equal(p.t, fmt.Sprint(tiny.Bounds().Max, r>>12, g>>12, b>>12), "(80,60) 0 15 15")
	}
}

func queryDatabases(p *agentOS) func() {
	p.join()
	const nobody = 65534
	dir := must(os.MkdirTemp("", "databases-")) // nobody could not enter the test's own
	p.t.Cleanup(func() { check(p.t, os.RemoveAll(dir)) })
	check(p.t, os.Chown(dir, nobody, nobody))
	for _, script := range []string{"initdb -N -U test -A trust data && exec postgres -D data -k '' -F", "exec redis-server --save '' --bind 127.0.0.1"} {
		server := exec.Command("sh", "-c", script)
		server.Dir, server.Env = dir, []string{"PATH=/usr/bin:" + strings.Join(must(filepath.Glob("/usr/lib/postgresql/*/bin")), ":")}
		server.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		check(p.t, server.Start())
		p.t.Cleanup(func() {
			_ = server.Process.Signal(syscall.SIGINT) // one that has failed has failed the test
			_ = server.Wait()
		})
	}
	p.host(`timeout 90 sh -c 'until pg_isready -h localhost && redis-cli set rate 2; do sleep 0.1; done'
		psql -h localhost -U test postgres -c "create table sales(item text, n int); insert into sales values ('tea', 3), ('tea', 4), ('cake', 5)"`)
	return func() {
		p.run("usher", "seat", "new", "a", "--forward", "5432", "--forward", "6379")
		equal(p.t, p.sh(`psql -h localhost -U test postgres --csv -c 'select item, sum(n) from sales group by item' >sums.csv
			sqlite3 :memory: '.import --csv sums.csv sums' "select item, sum * $(redis-cli get rate) from sums order by item"`), "cake|10\ntea|14")
	}
}
