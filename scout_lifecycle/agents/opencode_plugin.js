// Written by `scout init`. It passes OpenCode's events to `git scout hook agent`, in the words of
// Claude Code's hooks, and adds the replies. `server` is for OpenCode 1, and `setup` for 2.
import { execFile } from "node:child_process";
import { resolve } from "node:path";

const HOOK = ["-c", "help.autocorrect=never", "scout", "hook", "agent"];
const TASK_RESULT = /state="completed">.*?<task_result>\n(.*)\n<\/task_result>/s;

// The hook's reply. Whatever goes wrong, the agent's call goes on without one.
function runHook(folder, message) {
  if (process.env.SCOUT_AGENT_HOOKS === "off") return {};
  return new Promise((done) => {
    const hook = execFile("git", HOOK, { cwd: folder, timeout: 60_000 }, (_, reply) => {
      try {
        done(JSON.parse(reply).hookSpecificOutput);
      } catch {
        done({});
      }
    });
    hook.stdin.on("error", () => {});
    hook.stdin.end(JSON.stringify({ sender: "opencode", cwd: folder, ...message }));
  });
}

// What both versions do. `lookUp` gives a session's `parentID` and `agent`.
function relay(folder, lookUp) {
  const sessions = new Map();

  async function send(sessionID, name, fields = {}) {
    if (!sessions.has(sessionID)) {
      sessions.set(sessionID, await lookUp(sessionID).catch(() => ({})));
    }
    const { parentID, agent } = sessions.get(sessionID) ?? {};
    const origin = parentID
      ? { session_id: parentID, agent_id: sessionID, agent_type: agent }
      : { session_id: sessionID };
    return runHook(folder, { hook_event_name: name, ...origin, ...fields });
  }

  return {
    async prompt(sessionID, prompt, id) {
      return (await send(sessionID, "UserPromptSubmit", { prompt, id })).additionalContext;
    },
    async launch(sessionID, input, id) {
      const given = { ...input, subagent_type: input.subagent_type ?? input.agent };
      await send(sessionID, "PreToolUse", { tool_name: "Agent", tool_input: given, id });
    },
    async shown(sessionID, tool, input, id) {
      const cwd = resolve(folder, input.workdir ?? ".");
      const call = {
        read: { tool_name: "Read", tool_input: { file_path: input.filePath ?? input.path } },
        bash: { tool_name: "Bash", tool_input: input, cwd },
        shell: { tool_name: "Bash", tool_input: input, cwd },
      }[tool];
      return call && (await send(sessionID, "PostToolUse", { ...call, id })).additionalContext;
    },
    answer: (sessionID, text) => send(sessionID, "SubagentStop", { last_assistant_message: text }),
    compacted: (sessionID) => send(sessionID, "PreCompact"),
    async end() {
      for (const [sessionID, session] of sessions) {
        if (!session?.parentID) await send(sessionID, "SessionEnd");
      }
    },
  };
}

async function server({ client, directory }) {
  const scout = relay(directory, async (id) => (await client.session.get({ path: { id } })).data);
  return {
    async "chat.message"({ sessionID }, { message, parts }) {
      const part = parts.find(({ type }) => type === "text");
      const context = part && (await scout.prompt(sessionID, part.text, message.id));
      // A synthetic part reaches the model, and is not shown as the person's own words.
      if (context) parts.push({ ...part, id: `${part.id}s`, text: context, synthetic: true });
    },
    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      if (tool === "task") await scout.launch(sessionID, args, callID);
    },
    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      if (tool === "task") {
        const answer = TASK_RESULT.exec(result?.output);
        if (answer) await scout.answer(result.metadata.sessionId, answer[1]);
      }
      const context = await scout.shown(sessionID, tool, args ?? {}, callID);
      if (context) result.output += `\n\n${context}`;
    },
    async event({ event }) {
      if (event.type === "session.compacted") await scout.compacted(event.properties.sessionID);
    },
    dispose: scout.end,
  };
}

async function setup({ location, session, tool, event }) {
  if (!tool?.hook) return; // OpenCode 1 calls this too.
  const scout = relay(location.directory, (sessionID) => session.get({ sessionID }));
  const inBackground = new Map(); // the latest words of each sub-agent that no call waits for

  await session.hook("prompt", async ({ sessionID, messageID, prompt }) => {
    const context = await scout.prompt(sessionID, prompt.text, messageID);
    if (context) prompt.text += `\n\n${context}`;
  });
  await tool.hook("execute.before", async (call) => {
    if (call.tool === "subagent") await scout.launch(call.sessionID, call.input, call.id);
  });
  await tool.hook("execute.after", async (call) => {
    if (call.status !== "completed") return;
    if (call.tool === "subagent") {
      const { sessionID, status, output } = call.result.output ?? {};
      if (status === "completed") await scout.answer(sessionID, output);
      else inBackground.set(sessionID, "");
    }
    const text = await scout.shown(call.sessionID, call.tool, call.input ?? {}, call.id);
    if (!text) return;
    const content = [...call.result.content, { type: "text", text }];
    call.result = { ...call.result, content };
  });

  async function listen() {
    for await (const { type, data } of event.subscribe()) {
      if (type === "session.compaction.ended") await scout.compacted(data.sessionID);
      if (!inBackground.has(data?.sessionID)) continue;
      if (type === "session.text.ended") inBackground.set(data.sessionID, data.text);
      if (type === "session.execution.succeeded") {
        await scout.answer(data.sessionID, inBackground.get(data.sessionID));
        inBackground.delete(data.sessionID);
      }
    }
  }
  listen().catch(() => {});
  return scout.end;
}

export default { id: "scout-lifecycle", server, setup };
