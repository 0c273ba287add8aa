//go:build deploy

package deploy

import (
	"cmp"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// object has the fields of Kubernetes objects that the tests look at.
type object struct {
	Kind     string
	Metadata struct{ Name string }
	Data     map[string]string
	Spec     struct {
		Template struct {
			Metadata struct{ Annotations map[string]string }
			Spec     pod
		}
	}
}

type pod struct {
	Containers     []container
	InitContainers []container `yaml:"initContainers"`
	GraceSeconds   int         `yaml:"terminationGracePeriodSeconds"`
	Volumes        []struct {
		ConfigMap struct{ Name string } `yaml:"configMap"`
	}
}

type container struct {
	Name          string
	RestartPolicy string `yaml:"restartPolicy"`
	Env           []struct{ Name, Value string }
	Resources     struct{ Limits map[string]string }
	Startup       probe `yaml:"startupProbe"`
	Readiness     probe `yaml:"readinessProbe"`
	Liveness      probe `yaml:"livenessProbe"`
	Security      struct {
		NonRoot  bool `yaml:"runAsNonRoot"`
		ReadOnly bool `yaml:"readOnlyRootFilesystem"`
	} `yaml:"securityContext"`
}

type probe struct {
	Get struct{ Path, Port string } `yaml:"httpGet"`
}

func TestKubernetes(t *testing.T) {
	admin := startDemo(t, binary)
	for name, restartPolicy := range map[string]string{"sidecar": "Always", "shared": ""} {
		t.Run(name, func(t *testing.T) {
			deployment, configMap := kustomize(t, "kubernetes/"+name)
			template := deployment.Spec.Template
			containers := slices.Concat(template.Spec.InitContainers, template.Spec.Containers)
			proxy := containers[0]
			if proxy.Name != "finishline" || proxy.RestartPolicy != restartPolicy {
				t.Fatalf("the first container is %s, with restartPolicy %q", proxy.Name, proxy.RestartPolicy)
			}
			if !proxy.Security.NonRoot || !proxy.Security.ReadOnly || proxy.Resources.Limits["memory"] == "" {
				t.Errorf("the proxy is not confined: %+v", proxy)
			}
			if mounted := template.Spec.Volumes[0].ConfigMap.Name; mounted != configMap.Metadata.Name {
				t.Errorf("the pod mounts %s, not %s", mounted, configMap.Metadata.Name)
			}

			env := environment(t, proxy)
			checkConfig(t, configMap.Data["config.yaml"], env, time.Duration(template.Spec.GraceSeconds)*time.Second)

			var scrape probe
			scrape.Get.Path, scrape.Get.Port = "/metrics", template.Metadata.Annotations["prometheus.io/port"]
			for _, p := range []probe{proxy.Startup, proxy.Readiness, proxy.Liveness, scrape} {
				if _, err := get("http://" + admin + p.Get.Path); err != nil || env["FINISHLINE_ADMIN_LISTEN"] != "0.0.0.0:"+p.Get.Port {
					t.Errorf("%+v does not reach the admin listener: %v", p.Get, err)
				}
			}
		})
	}
}

func kustomize(t *testing.T, dir string) (deployment, configMap object) {
	t.Helper()
	byKind := map[string]object{}
	for text := range strings.SplitSeq(string(run(t, exec.Command("kustomize", "build", dir))), "\n---\n") {
		o := decode[object](t, text)
		byKind[o.Kind] = o
	}
	if byKind["Deployment"].Kind == "" || byKind["ConfigMap"].Data["config.yaml"] == "" {
		t.Fatalf("%s lacks a Deployment or a config", dir)
	}
	return byKind["Deployment"], byKind["ConfigMap"]
}

// environment returns the image's variables and the container's, with a
// stand-in for each secret.
func environment(t *testing.T, c container) map[string]string {
	t.Helper()
	env := map[string]string{}
	for _, match := range regexp.MustCompile(`(?m)^ENV (\w+)=(\S+)$`).FindAllStringSubmatch(read(t, "../Dockerfile"), -1) {
		env[match[1]] = match[2]
	}
	for _, variable := range c.Env {
		env[variable.Name] = cmp.Or(variable.Value, "secret")
	}
	return env
}

func checkConfig(t *testing.T, config string, env map[string]string, grace time.Duration) {
	t.Helper()
	check := exec.Command(binary, "check", "--config", write(t, "config.yaml", config))
	for name, value := range env {
		check.Env = append(check.Env, name+"="+value)
	}
	run(t, check)

	for _, match := range regexp.MustCompile(`_env: (\w+)`).FindAllStringSubmatch(config, -1) {
		if env[match[1]] == "" {
			t.Errorf("the config needs %s, which the container lacks", match[1])
		}
	}
	timeouts := decode[struct{ Timeouts map[string]time.Duration }](t, config).Timeouts
	if shutdown := timeouts["shutdown"]; shutdown == 0 || shutdown >= grace {
		t.Errorf("timeouts.shutdown is %v, and the pod is killed after %v", shutdown, grace)
	}
}
