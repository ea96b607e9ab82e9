// Written by `scout init`. It passes OpenCode's events to `git scout hook agent`.
export default { id: "scout-lifecycle", async server() { return {}; }, async setup() {} };
