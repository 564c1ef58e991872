export function formatBytes(bytes) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const step = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${Number((bytes / 1000 ** step).toPrecision(3))} ${units[step]}`;
}

export function formatDuration(seconds) {
  const whole = Math.round(seconds);
  const [days, hours, minutes] = [whole / 86400, (whole / 3600) % 24, (whole / 60) % 60].map(Math.floor);
  if (days) return `${days} d ${hours} h`;
  if (hours) return `${hours} h ${minutes} min`;
  return minutes ? `${minutes} min ${whole % 60} s` : `${whole} s`;
}

// Days and times are shown as the camera's clock had them, wherever the browser is.
const cameraClock = (time) => new Date(`${time.slice(0, 19)}Z`);

export const formatTime = (time) => cameraClock(time).toLocaleTimeString([], { timeZone: "UTC" });

/** As a record would have it, from a timeline's account of the camera's clock. */
export function timeOf(unixS, { utc_offsets: offsets }) {
  const [, offsetS] = offsets.findLast(([fromS]) => fromS <= unixS) ?? offsets[0];
  return new Date((unixS + offsetS) * 1000).toISOString().slice(0, 19);
}

export const dayOf = (time) => time.slice(0, 10);

export const formatShortDay = (day) =>
  cameraClock(`${day}T00:00:00`).toLocaleDateString([], { timeZone: "UTC", day: "numeric", month: "short" });

/** The time, and the date too unless it is `day`. */
export const formatMoment = (time, day) => (dayOf(time) === day ? "" : `${formatShortDay(dayOf(time))}, `) + formatTime(time);

export const formatDay = (day) =>
  cameraClock(`${day}T00:00:00`).toLocaleDateString([], {
    timeZone: "UTC", weekday: "short", day: "numeric", month: "short", year: "numeric",
  });

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
