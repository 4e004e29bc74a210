//go:build browser

package web_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"
)

// chromium is one tab of a headless browser, driven by the DevTools protocol over a pair of pipes.
type chromium struct {
	t        *testing.T
	commands *os.File
	replies  *bufio.Reader
	lastID   int
	session  string
	// complaints are uncaught exceptions, and what the browser logged, such as breaches of the page's policy.
	complaints []string
}

func findChromium(t *testing.T) string {
	for _, name := range []string{os.Getenv("CHROMIUM"), "chromium-headless-shell", "chromium", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("install Chromium, or name it in $CHROMIUM")
	return ""
}

func startChromium(t *testing.T) *chromium {
	command := exec.Command(findChromium(t), "--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic",
		"--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--window-size=1400,900",
		"--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 {
		command.Args = append(command.Args, "--no-sandbox")
	}
	theirCommands, commands, err := os.Pipe()
	must(t, err)
	replies, theirReplies, err := os.Pipe()
	must(t, err)
	must(t, replies.SetReadDeadline(time.Now().Add(3*time.Minute)))
	// Wait returns once all its processes have closed standard error, and so have left the folder alone.
	var log bytes.Buffer
	command.ExtraFiles, command.Stderr, command.WaitDelay = []*os.File{theirCommands, theirReplies},
		&log, 10*time.Second
	must(t, command.Start())
	theirCommands.Close()
	theirReplies.Close()
	t.Cleanup(func() {
		commands.Close() // This ends the browser.
		defer replies.Close()
		defer time.AfterFunc(20*time.Second, func() { _ = command.Process.Kill() }).Stop()
		if err := command.Wait(); t.Failed() {
			t.Logf("Chromium ended with %v:\n%s", err, &log)
		}
	})
	c := &chromium{t: t, commands: commands, replies: bufio.NewReader(replies)}
	var tab struct{ TargetID, SessionID string }
	c.call("Target.createTarget", params{"url": "about:blank"}, &tab)
	c.call("Target.attachToTarget", params{"targetId": tab.TargetID, "flatten": true}, &tab)
	c.session = tab.SessionID
	c.call("Log.enable", params{}, &tab)
	c.call("Runtime.enable", params{}, &tab)
	c.call("Emulation.setFocusEmulationEnabled", params{"enabled": true}, &tab)
	t.Cleanup(func() {
		for _, complaint := range c.complaints {
			t.Error(complaint)
		}
	})
	return c
}

type params map[string]any

// call leaves result alone if the browser refuses, as it does between two pages.
func (c *chromium) call(method string, arguments params, result any) {
	c.t.Helper()
	c.lastID++
	request := params{"id": c.lastID, "method": method, "params": arguments}
	if c.session != "" {
		request["sessionId"] = c.session
	}
	text, err := json.Marshal(request)
	must(c.t, err)
	_, err = c.commands.Write(append(text, 0))
	must(c.t, err)
	for {
		text, err := c.replies.ReadBytes(0)
		must(c.t, err)
		var reply struct {
			ID             int
			Method         string
			Params, Result json.RawMessage
		}
		must(c.t, json.Unmarshal(text[:len(text)-1], &reply))
		// Some tests take the server away.
		if reply.Method == "Log.entryAdded" && !bytes.Contains(reply.Params, []byte(`"source":"network"`)) ||
			reply.Method == "Runtime.exceptionThrown" {
			c.complaints = append(c.complaints, string(reply.Params))
		}
		if reply.ID == c.lastID {
			if reply.Result != nil {
				must(c.t, json.Unmarshal(reply.Result, result))
			}
			return
		}
	}
}

func (c *chromium) open(url string) {
	c.call("Page.navigate", params{"url": url}, &struct{}{})
	c.await(`document.readyState == "complete" && location.href == "` + url + `"`)
}

// finders are what expressions know as $ and $$.
const finders = "s => document.querySelector(s), s => [...document.querySelectorAll(s)]"

// text returns the value of a JavaScript expression, as a string.
func (c *chromium) text(expression string) string {
	c.t.Helper()
	var reply struct{ Result struct{ Value any } }
	c.call("Runtime.evaluate", params{
		"expression":   "(async ($, $$) => String(await (" + expression + ")))(" + finders + ")",
		"awaitPromise": true,
	}, &reply)
	text, _ := reply.Result.Value.(string)
	return text
}

func (c *chromium) await(condition string) {
	c.t.Helper()
	eventually(c.t, condition, func() bool { return c.text(condition) == "true" })
}

func (c *chromium) expect(expression, want string) {
	c.t.Helper()
	if got := c.text(expression); got != want {
		c.t.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// press presses a key, by its name and its Windows code.
func (c *chromium) press(key string, code int) {
	for _, kind := range []string{"keyDown", "keyUp"} {
		event := params{"type": kind, "key": key, "windowsVirtualKeyCode": code}
		if key == "Enter" && kind == "keyDown" {
			event["text"] = "\r"
		}
		c.call("Input.dispatchKeyEvent", event, &struct{}{})
	}
}

// point moves the mouse to the middle of an element, and there does any more.
func (c *chromium) point(selector string, more ...string) {
	c.t.Helper()
	var at [2]float64
	must(c.t, json.Unmarshal([]byte(c.text(fmt.Sprintf(`($(%q).scrollIntoView({block: "nearest"}),
		(r => JSON.stringify([r.x + r.width / 2,
			r.y + r.height / 2]))($(%[1]q).getBoundingClientRect()))`, selector))), &at))
	c.call("Input.dispatchMouseEvent", params{"type": "mouseMoved", "x": at[0], "y": at[1]}, &struct{}{})
	for _, kind := range more {
		c.call("Input.dispatchMouseEvent", params{
			"type": kind, "x": at[0], "y": at[1], "button": "left", "clickCount": 1,
		},
			&struct{}{})
	}
}

func (c *chromium) click(selector string) {
	c.t.Helper()
	c.point(selector, "mousePressed", "mouseReleased")
}

func (c *chromium) resize(width int) {
	c.call("Emulation.setDeviceMetricsOverride",
		params{"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false}, &struct{}{})
}
