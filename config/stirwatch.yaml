# Stirwatch's configuration. Every setting is shown with its default, or with an example where
# it has none: remove the # in front of one to change it. Check the file with `stirwatch check`.

# The camera's name in records.
#camera: front-door

# Where the pictures come from.
source:
  # The kind of source. `auto` is `url` if there is one, and otherwise `picamera`. Choices: auto,
  # picamera, usb, url, file, demo.
  #type: auto
  # For `file`: a video or a folder of images, played in real time. For `usb`: the device,
  # /dev/video0 unless given.
  #path:
  # For `file`: start again at the end, instead of exiting.
  #loop: false
  # For `url`: an rtsp, rtsps, http or https address.
  #url:
  # For `url`: the camera's smaller stream, to analyse while `url` is recorded.
  #analysis_url:
  # For `url`: the login, for both addresses.
  #username:
  # For `url`: its password, exactly as it is, in quotes.
  #password:
  # Turn the picture clockwise by 90, 180 or 270 degrees. From 0 to 270.
  #rotate: 0
  # Mirror left and right, before any turn.
  #hflip: false
  # Mirror top and bottom, before any turn.
  #vflip: false
  # For `url`: how RTSP carries video. Choices: tcp, udp.
  #transport: tcp
  # For `url` with rtsps or https. Off, anyone on the way can pose as the camera.
  #check_certificate: true
  # For `url`: the camera's own certificate, or the authority that signed it.
  #ca_file:
  # A camera that sends no picture for this long is lost. From 1s to 20s.
  #timeout: 4s
  # For `picamera` and `usb`: the size of clips, 1280x720 and 640x480 unless given.
  #size:
  # For `picamera`, `usb` and a `url` of single pictures: frames a second. From 1 to 120.
  #fps: 15
  # For `usb`: `auto` prefers YUYV up to 640x480, and MJPEG above. Choices: auto, yuyv, mjpeg.
  #format: auto
  # For `picamera`: which camera, from 0. From 0 to 15.
  #number: 0
  # For `picamera`: the sensor's readout, as 2304x1296, or 2304x1296:10 with bit depth.
  #sensor_mode:
  # For `picamera`: Mbit/s from the hardware encoder. From 0.1 to 25.
  #bitrate: 3
  # For `picamera`: keep refocusing.
  #autofocus: false
  # For `picamera`: fix the focus at this many metres.
  #focus_distance:
  # For `picamera`: a fixed exposure time. 0s is automatic. At most 1s.
  #exposure_time: 0s
  # For `picamera`: a fixed analogue gain. 0 is automatic. From 0 to 64.
  #gain: 0
  # For `picamera`: stops brighter, or darker if negative. From -8 to 8.
  #exposure_compensation: 0
  # For `picamera`: the kind of light. Choices: auto, incandescent, tungsten, fluorescent, indoor,
  # daylight, cloudy.
  #white_balance: auto
  # For `picamera`: fix the white balance at these red and blue gains.
  #colour_gains:

# The size and rate at which pictures are analysed. Clips keep the source's own.
analysis:
  # Wider pictures are scaled down to this many pixels. From 32 to 4096.
  #max_width: 640
  # Pictures analysed a second, at most. From 1 to 120.
  #fps: 10
  # The rate while nothing changes. When something does, the skipped pictures are analysed too, so
  # only what comes and goes between two looks is lost. From 1 to 120.
  #idle_fps: 2.5
  # The rate while every zone has confirmed motion, at least. From 1 to 120.
  #motion_fps: 3

# What counts as motion, and where.
detection:
  # How faint a change is seen, and how little evidence makes an event. `stirwatch calibrate`
  # suggests one. From 0 to 1.
  #sensitivity: 0.5
  # The smallest thing that counts, as a fraction of the picture. From 0 to 1.
  #min_size: 0.0005
  # The largest thing that counts, as a fraction of the picture. Over 0 and at most 1.
  #max_size: 1
  # A still object becomes background after this long. From 1s to 1h.
  #absorb_after: 1min
  # How many appearances are remembered for each point. From 2 to 5.
  #clusters: 3
  # Zones by name. If there are any, only motion in one counts.
  #zones:
  #  path: {points: [[0, 0.5], [1, 0.5], [1, 1], [0, 1]], sensitivity: 0.6}
  # Areas by name in which nothing is detected, even in a zone.
  #ignore:
  #  road: {points: [[0, 0], [0.4, 0], [0.4, 0.2], [0, 0.3]]}

# When events start and end.
events:
  # The least time for which a mover is followed before an event. At most 1min.
  #confirm: 150ms
  # An event ends after this long without motion. From 100ms to 1h.
  #quiet_gap: 5s
  # The quiet gap while a mover is at rest in view. At most 1h.
  #linger: 30s
  # An event this long ends, and the next starts at once. From 1s to 1h.
  #max_length: 5min

# Telling people, vehicles and animals apart. It needs the object model.
objects:
  # Use the model, if there is one.
  #enabled: true
  # The folder that holds FastestDet.param and FastestDet.bin.
  #model:

# Areas by name that are blanked everywhere and never watched.
#privacy:
#  neighbour: {points: [[0.8, 0], [1, 0], [1, 0.4], [0.8, 0.4]]}

# When the camera is armed; always, if there are no periods.
#schedule:
#  - {days: [weekdays], start: "22:00", end: "06:30"}
#  - {days: [sat, sun]}

# Checks on the picture itself. A lost camera is always reported.
health:
  # A picture that keeps repeating for this long is frozen. From 4s to 1h.
  #frozen_after: 7s
  # Report a covered or turned camera. Switch off for one that pans by itself.
  #tampering: true

# Where footage is stored, and how much. Segments go first, then activity, then old events.
storage:
  # The folder for everything stored.
  #dir: /var/lib/stirwatch
  # The most space to use. At least 1MB.
  #max_size: 8GB
  # Space to leave free on the volume. Unset: 500MB, or less on a small volume.
  #min_free:
  # Delete footage this old, unless it is kept. Needs a synchronised clock. At least 1min.
  #max_age:

# Clips of events.
recording:
  # Record a clip for every event.
  #enabled: true
  # Video kept before the motion. At most 1min.
  #pre_roll: 3s
  # Video kept after the motion. At most 1min.
  #post_roll: 3s
  # Also store doubtful motion, which alerts nobody and is deleted before events.
  #activity: true
  # Also record all the time while armed. This video is the first to be deleted.
  #continuous: false
  # Store a network camera's sound with its video.
  #audio: false
  # `camera` stores H.265 as it came. `h264` encodes it again, which costs much CPU. Choices:
  # camera, h264.
  #codec: camera
  # Draw the camera's name and the time on snapshots and on video that we encode.
  #overlay: true
  # Compression of video that we encode: lower is better and larger. From 15 to 40.
  #crf: 25
  # Memory for the pre-roll. Unset: what it needs, up to a quarter of the board's. At least 1MB.
  #buffer:

# Copies of events, off the device.
backup:
  # A folder that exists, or an rclone remote as NAME:PATH. Unset: no copies.
  #to:
  # Send an event's video in pieces while it goes on, as well as its clip.
  #early_video: true
  # Copy activity too.
  #activity: false
  # Copy continuous video too.
  #continuous: false

# The Unix socket that carries records and takes commands.
socket:
  # The socket file, open to the daemon's user and group only.
  #path: /run/stirwatch/events.sock

# The web page, its API and the metrics.
web:
  # Serve the page.
  #enabled: true
  # The address to listen on; 0.0.0.0 is all of them. Beyond loopback it needs a password.
  #host: 127.0.0.1
  # The port to listen on; 0 picks a free one. From 0 to 65535.
  #port: 8642
  # Written by `stirwatch password`.
  #password_hash:
  # Names by which browsers reach the page, besides this machine's own name and address.
  #allowed_hosts: []
  # Live streams open at once. From 1 to 32.
  #max_viewers: 8
  # The page's address in links, such as those in notifications.
  #public_url:
  # Let the page change areas, detection, recording, schedule and orientation.
  #edit_settings: true
  # Show this board's other cameras on this page, and this camera on theirs.
  #neighbours: true
  # Cameras on other boards to show on this page, by name.
  #cameras: {}
  # Sites that may show the page in a frame, such as http://homeassistant.local:8123.
  #framed_by: []

# MQTT and Home Assistant. Off unless the section is present.
#mqtt:
  # The broker's name or address.
  #host: 127.0.0.1
  # The broker's port. From 1 to 65535.
  #port:
  # The user to log in as.
  #username:
  # That user's password.
  #password:
  # Encrypt, and check the broker's certificate.
  #tls: false
  # The authority that signed that certificate.
  #ca_file:
  # This camera's name in topics.
  #id:
  # Topics begin with PREFIX/ID/.
  #prefix: stirwatch
  # Announce the camera to Home Assistant.
  #home_assistant: true
  # Home Assistant's discovery prefix.
  #discovery_prefix: homeassistant
  # Records kept while the broker is away; the oldest go first. From 1 to 10000.
  #backlog: 1000

# Commands and URLs to call for records, by name.
#hooks:
#  relay: {url: 'http://127.0.0.1:1880/stirwatch'}
