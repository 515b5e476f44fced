//go:build slow

package tests_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// cluster is a real control plane with no node. Its pods are made, and never scheduled.
type cluster struct {
	t   *testing.T
	dir string
}

// awaitCluster waits for what only a program that is not ours could tell us of.
func awaitCluster(t *testing.T, what string, try func() error) {
	t.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for err := try(); err != nil; err = try() {
		if time.Now().After(deadline) {
			t.Fatalf("waiting for %s: %v", what, err)
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{t: t, dir: must(os.MkdirTemp("", "usher-cluster-"))}
	t.Cleanup(func() { check(t, os.RemoveAll(c.dir)) })
	check(t, os.Chmod(c.dir, 0o755)) // for the pods' user
	check(t, os.WriteFile(c.dir+"/usher", must(os.ReadFile(must(binary()))), 0o755))
	check(t, os.Symlink(must(filepath.Abs("../deploy")), c.dir+"/deploy"))
	c.sh(`openssl genrsa -out accounts.key 2048
		token=$(openssl rand -hex 16)
		echo "$token,admin,1,system:masters" > tokens.csv
		kubectl config set-cluster test --server https://127.0.0.1:6443 --certificate-authority $PWD/certs/apiserver.crt
		kubectl config set-credentials admin --token $token
		kubectl config set-context test --cluster test --user admin
		kubectl config use-context test`)
	c.start("etcd --data-dir etcd --unsafe-no-fsync")
	c.start(`kube-apiserver --etcd-servers http://127.0.0.1:2379 --bind-address 127.0.0.1 --advertise-address 198.51.100.1
		--watch-cache=false --endpoint-reconciler-type none --cert-dir certs --token-auth-file tokens.csv --authorization-mode RBAC
		--service-cluster-ip-range 10.96.0.0/24 --service-account-issuer test
		--service-account-key-file accounts.key --service-account-signing-key-file accounts.key`)
	awaitCluster(t, "the API server", func() error {
		_, err := c.try("kubectl get --raw /readyz")
		return err
	})
	c.start("kube-controller-manager --kubeconfig .kube/config --secure-port 0 --leader-elect=false --controllers job,statefulset,serviceaccount")
	t.Log(c.sh("kubectl version"))
	return c
}

func (c *cluster) command(argv ...string) *exec.Cmd {
	command := exec.Command(argv[0], argv[1:]...)
	command.Dir, command.Env = c.dir, []string{"PATH=" + c.dir + ":" + os.Getenv("PATH"), "HOME=" + c.dir}
	return command
}

func (c *cluster) try(script string) (string, error) {
	var stderr bytes.Buffer
	command := c.command("bash", "-ec", script)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", script, err, &stderr)
	}
	return string(output), err
}

func (c *cluster) sh(script string) string {
	c.t.Helper()
	output, err := c.try(script)
	check(c.t, err)
	return output
}

func (c *cluster) start(line string) { c.launch(c.command(strings.Fields(line)...)) }

// launch runs a command until the test ends. wait returns what it printed.
func (c *cluster) launch(command *exec.Cmd) (wait func() (string, error)) {
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	check(c.t, command.Start())
	var err error
	ended := make(chan struct{})
	go func() { err = command.Wait(); close(ended) }()
	c.t.Cleanup(func() {
		_ = command.Process.Kill()
		if <-ended; c.t.Failed() {
			c.t.Logf("%s:\n%s", command.Args[0], stderr.Bytes()[max(stderr.Len()-2000, 0):])
		}
	})
	return func() (string, error) { <-ended; return stdout.String(), err }
}

// follow runs the first commands under a heading of docs/kubernetes.md, after those of before.
func (c *cluster) follow(heading, before string) {
	page := string(must(os.ReadFile("../docs/kubernetes.md")))
	c.sh(before + "\n" + regexp.MustCompile("(?s)## " + heading + "\n.*?```sh\n(.*?)```").FindStringSubmatch(page)[1])
}

type httpProbe struct {
	HTTPGet struct{ Path, Port, Scheme string }
}

// pod has the fields that a kubelet would act on here.
type pod struct {
	Metadata struct {
		Name                string
		Labels, Annotations map[string]string
	}
	Spec struct {
		SecurityContext struct{ RunAsUser, RunAsGroup int }
		Containers      [1]struct {
			Args []string
			Env  []struct {
				Name, Value string
				ValueFrom   struct{ FieldRef struct{ FieldPath string } }
			}
			EnvFrom []struct{ SecretRef struct{ Name string } }
			Ports   []struct {
				Name          string
				ContainerPort int
			}
			VolumeMounts []struct {
				Name, MountPath string
				ReadOnly        bool
			}
			StartupProbe, LivenessProbe, ReadinessProbe httpProbe
		}
		Volumes []struct {
			Name                  string
			ConfigMap             struct{ Name string }
			Secret                struct{ SecretName string }
			PersistentVolumeClaim struct{ ClaimName string }
		}
	}
}

// pods waits until the controllers have made so many of a component, and admission has let them in.
func (c *cluster) pods(component string, count int) []pod {
	var list struct{ Items []pod }
	awaitCluster(c.t, "the pods of "+component, func() error {
		check(c.t, json.Unmarshal([]byte(c.sh("kubectl -n usher get pods -o json -l app.kubernetes.io/component="+component)), &list))
		if len(list.Items) != count {
			return fmt.Errorf("there are %d\n%s", len(list.Items), c.sh("kubectl -n usher get events"))
		}
		return nil
	})
	return list.Items
}

func (p pod) port(name string) (number int) {
	for _, port := range p.Spec.Containers[0].Ports {
		if port.Name == name {
			number = port.ContainerPort
		}
	}
	return number
}

func dataOf[Value string | []byte](c *cluster, kind, name string) map[string]Value {
	var object struct{ Data map[string]Value }
	check(c.t, json.Unmarshal([]byte(c.sh("kubectl -n usher get -o json "+kind+" "+name)), &object))
	return object.Data
}

// layOut lays files out as a kubelet does: behind two links, so that they can be swapped at once.
func layOut[Value string | []byte](t *testing.T, dir string, data map[string]Value) {
	check(t, os.Mkdir(dir+"/..version", 0o755))
	check(t, os.Symlink("..version", dir+"/..data"))
	for name, content := range data {
		check(t, os.WriteFile(dir+"/..version/"+name, []byte(content), 0o444))
		check(t, os.Symlink("..data/"+name, dir+"/"+name))
	}
}

// volumes returns the folder of each of a pod's volumes. Only that of a claim outlasts the pod.
func (c *cluster) volumes(p pod) map[string]string {
	dirs := map[string]string{}
	for _, v := range p.Spec.Volumes {
		dir := filepath.Join(c.dir, "claim-"+v.PersistentVolumeClaim.ClaimName)
		if v.PersistentVolumeClaim.ClaimName == "" {
			dir = must(os.MkdirTemp(c.dir, "volume-"))
		} else {
			c.sh("kubectl -n usher get pvc " + v.PersistentVolumeClaim.ClaimName)
			check(c.t, os.MkdirAll(dir, 0o777))
		}
		check(c.t, os.Chmod(dir, 0o777|os.ModeSetgid)) // as fsGroup leaves it
		if dirs[v.Name] = dir; v.ConfigMap.Name != "" {
			layOut(c.t, dir, dataOf[string](c, "configmap", v.ConfigMap.Name))
		} else if v.Secret.SecretName != "" {
			layOut(c.t, dir, dataOf[[]byte](c, "secret", v.Secret.SecretName))
		}
	}
	return dirs
}

var metadataPath = regexp.MustCompile(`^metadata\.(labels|annotations)\['(.*)'\]$`)

// environment is that of the image, and then the pod's.
func (c *cluster) environment(p pod) map[string]string {
	env := map[string]string{"PATH": "/usr/bin:/bin", "HOME": "/var/lib/usher", "USHER_HOME": "/var/lib/usher/state", "XDG_CONFIG_HOME": "/etc", "LANG": "C.UTF-8"}
	for _, from := range p.Spec.Containers[0].EnvFrom {
		for name, value := range dataOf[[]byte](c, "secret", from.SecretRef.Name) {
			env[name] = string(value)
		}
	}
	for _, v := range p.Spec.Containers[0].Env {
		env[v.Name] = v.Value
		if path := metadataPath.FindStringSubmatch(v.ValueFrom.FieldRef.FieldPath); path != nil {
			env[v.Name] = map[string]map[string]string{"labels": p.Metadata.Labels, "annotations": p.Metadata.Annotations}[path[1]][path[2]]
		}
	}
	return env
}

// run starts a pod's arguments as a local process, as near its container as bubblewrap comes: with its user,
// variables and volumes, no capability, and a read-only root, which is this machine's system and not the image.
func (c *cluster) run(p pod) (terminate func(), wait func() (string, error)) {
	container, user := p.Spec.Containers[0], p.Spec.SecurityContext
	argv := strings.Fields(fmt.Sprintf(`bwrap --unshare-user --uid %d --gid %d --unshare-pid --die-with-parent --cap-drop ALL --proc /proc --dev /dev --chdir /`,
		user.RunAsUser, user.RunAsGroup))
	for _, path := range slices.Concat([]string{"/usr", "/bin", "/sbin"}, must(filepath.Glob("/lib*")), must(filepath.Glob("/etc/*"))) {
		if target, err := os.Readlink(path); err == nil {
			argv = append(argv, "--symlink", target, path)
		} else if path != "/etc/usher" {
			argv = append(argv, "--ro-bind", path, path)
		}
	}
	volumes := c.volumes(p)
	for _, mount := range container.VolumeMounts {
		argv = append(argv, map[bool]string{false: "--bind", true: "--ro-bind"}[mount.ReadOnly], volumes[mount.Name], mount.MountPath)
	}
	argv = append(argv, "--ro-bind", c.dir+"/usher", "/usher", "--remount-ro", "/", "/usher")
	command := c.command(argv...)
	var references []string
	command.Env = nil
	for name, value := range c.environment(p) {
		command.Env, references = append(command.Env, name+"="+value), append(references, "$("+name+")", value)
	}
	for _, arg := range container.Args {
		command.Args = append(command.Args, strings.NewReplacer(references...).Replace(arg))
	}
	if os.Geteuid() == 0 { // or the pod's user would be root outside
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	wait = c.launch(command)
	return func() {
		pid := command.Process.Pid
		for range 2 { // past bubblewrap and its init, which unlike the image's passes no signal on
			pid = must(strconv.Atoi(strings.Fields(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid)))))[0]))
		}
		check(c.t, syscall.Kill(pid, syscall.SIGTERM))
	}, wait
}
