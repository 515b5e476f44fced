// sent gives the forms that were posted to an address, so that a page can show how things stand.
async function sent(form) {
  const reply = await fetch("posts.jsonl");
  const lines = reply.ok ? (await reply.text()).trim().split("\n") : [];
  return lines.map((line) => JSON.parse(line)).filter((post) => post.form === form);
}
