// What there is to say about an event or an activity besides its video.

const listed = (words) => new Intl.ListFormat("en").format(words.map(String));

function removals({ parts, removed }) {
  const gone = parts.filter((part) => part.removed).map(({ part }) => part);
  const pictures = removed.filter((path) => path.endsWith(".jpg")).length;
  const some = gone.length === 1 ? `Part ${gone[0]} has` : `Parts ${listed(gone)} have`;
  return [
    gone.length && `${gone.length === parts.length ? "The video has" : some} been removed.`,
    pictures && `${pictures === 1 ? "A snapshot has" : "Snapshots have"} been removed.`,
  ];
}

export function notesOn(item) {
  if (!item.event && !item.activity) return [item.parts.some(({ removed }) => !removed) ? "Continuous video." : "No continuous video is left of this day."];
  const isRecording = item.recording || item.duration_s === null;
  return [
    item.activity && `Not an event: ${item.explanation}.`,
    isRecording && "Still recording…",
    !isRecording && !item.parts.length && !item.clip_failure && "No video was recorded.",
    item.clip_failure && `Video was lost: ${item.clip_failure}.`,
    item.parts.some(({ interrupted }) => interrupted) && "The recording was interrupted. This is what was saved.",
    ...removals(item),
  ];
}
