// Runs one episode in a page of MiniWoB++, by the calls that its own environment makes.
// serve.py defines seed.

// The request blocks, so a result is on disk before the click that earned it has settled.
const tell = (name, value) => {
  const request = new XMLHttpRequest();
  request.open("POST", "/" + name, false);
  request.send(String(value));
  return request.status === 200;
};

const close = () => {
  core.endEpisode = () => {};
  document.body.textContent = "The task is over.";
};

addEventListener("load", async () => {
  // The score board and the map of clicks are no part of a task.
  document.head.insertAdjacentHTML("beforeend", "<style>#reward-display, #click-canvas { display: none }</style>");
  document.body.removeEventListener("click", core.canvasDrawClick);
  core.EPISODE_MAX_TIME = 2 ** 31 - 1; // the longest timer
  Math.seedrandom(seed);
  core.setDataMode("train");
  core.startEpisodeReal();
  core.clearTimer();

  const end = core.endEpisode;
  core.endEpisode = (...verdict) => {
    end(...verdict);
    tell("reward", WOB_RAW_REWARD_GLOBAL);
    close();
  };
  while (!WOB_TASK_READY) await new Promise(requestAnimationFrame);
  const said = core.getUtterance();
  if (!tell("utterance", said.utterance ?? said)) close(); // a reload is no second try
});
