//! Runs the user's ffmpeg, and hands over a video's frames as they would be shown.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use ffmpeg_sidecar::child::FfmpegChild;
use ffmpeg_sidecar::command::FfmpegCommand;
use ffmpeg_sidecar::event::{FfmpegEvent, LogLevel};
use ffmpeg_sidecar::log_parser::FfmpegLogParser;
use image::RgbImage;

use crate::support::{AtPath, Error, Progress, Result};

const NOT_INSTALLED: &str = "reading a video needs ffmpeg, which was not found. Install it with \
    `sudo apt install ffmpeg` (Debian, Ubuntu), `brew install ffmpeg` (macOS) or `winget install ffmpeg` (Windows), \
    and try again";

/// How soon a cancelled job stops waiting for ffmpeg.
const PATIENCE: Duration = Duration::from_millis(100);

pub struct Decoded {
    /// Upright, with square pixels.
    pub pixels: RgbImage,
    /// When it is shown.
    pub seconds: f64,
}

pub struct Decoder {
    video: PathBuf,
    child: FfmpegChild,
    pictures: Receiver<RgbImage>,
    /// Each picture's time, and the video's length if that is known.
    times: Receiver<(f64, Option<f64>)>,
    /// Ends with ffmpeg's first complaint.
    log: Option<JoinHandle<Option<String>>>,
    has_frames: bool,
    /// In seconds. Known from the first frame on, if the file states it.
    pub duration: Option<f64>,
    /// What was wrong with a video of which some frames could be read. Known after the last.
    pub damage: Option<String>,
}

impl Decoder {
    /// Starts on the first frame, and each `every`th after it.
    pub fn open(video: &Path, every: u32) -> Result<Self> {
        std::fs::File::open(video).at(video)?;
        // Without `file:`, a name with a colon in it would be taken for an address.
        let mut input = OsString::from("file:");
        input.push(video);
        let filters = format!(
            "yadif=deint=interlaced,select='not(mod(n,{every}))',showinfo=checksum=0,scale='round(iw*sar)':ih,setsar=1"
        );
        let mut command = FfmpegCommand::new();
        command.args(["-nostdin", "-nostats", "-protocol_whitelist", "file"]).input(input).map("0:V:0");
        // Otherwise ffmpeg repeats and drops frames to make their rate even.
        command.args([frame_rate_option()?, "passthrough", "-vf", &filters]);
        command.args(["-sws_flags", "bicubic+accurate_rnd+full_chroma_int"]);
        command.format("image2pipe").codec_video("ppm").pix_fmt("rgb24").pipe_stdout();
        let mut child = command.spawn().map_err(|error| Error::invalid(format!("ffmpeg did not start: {error}")))?;
        let (output, log) = child.take_stdout().zip(child.take_stderr()).expect("both are piped");

        let (picture_sender, pictures) = mpsc::sync_channel(2);
        thread::spawn(move || {
            let mut output = BufReader::new(output);
            while read_picture(&mut output).is_some_and(|picture| picture_sender.send(picture).is_ok()) {}
        });
        let (time_sender, times) = mpsc::channel();
        let log = Some(thread::spawn(move || read_log(log, &time_sender)));
        let video = video.to_owned();
        Ok(Self { video, child, pictures, times, log, has_frames: false, duration: None, damage: None })
    }

    /// The next frame, until the video ends.
    pub fn next(&mut self, progress: &Progress) -> Result<Option<Decoded>> {
        loop {
            progress.check()?;
            match self.pictures.recv_timeout(PATIENCE) {
                Ok(pixels) => {
                    // A frame is logged before it is written, so this hardly waits.
                    let told = self.times.recv_timeout(Duration::from_secs(10));
                    let (seconds, duration) = told.map_err(|_| Error::invalid("ffmpeg did not tell a frame's time"))?;
                    (self.has_frames, self.duration) = (true, duration);
                    return Ok(Some(Decoded { pixels, seconds }));
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return self.finish().map(|()| None),
            }
        }
    }

    fn finish(&mut self) -> Result<()> {
        let is_success = self.child.wait().is_ok_and(|status| status.success());
        let complaint = self.log.take().and_then(|log| log.join().ok()?);
        self.damage = complaint.or_else(|| (!is_success).then(|| "ffmpeg stopped before the end".to_owned()));
        match self.damage.as_deref() {
            _ if self.has_frames => Ok(()),
            Some(cause) if !cause.contains("matches no streams") => {
                Err(Error::file(&self.video, format!("ffmpeg cannot read it: {cause}")))
            }
            _ => Err(Error::file(&self.video, "there is no video in it")),
        }
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        let _ = (self.child.kill(), self.child.wait());
    }
}

/// ffmpeg 5.1 renamed the option.
fn frame_rate_option() -> Result<&'static str> {
    let help = FfmpegCommand::new().args(["-h", "long"]).as_inner_mut().output();
    let help = help.map_err(|_| Error::invalid(NOT_INSTALLED))?.stdout;
    Ok(if String::from_utf8_lossy(&help).contains("-fps_mode") { "-fps_mode" } else { "-vsync" })
}

/// As ffmpeg writes a PPM: lines of `P6`, the size and `255`, and then the pixels.
fn read_picture(output: &mut impl BufRead) -> Option<RgbImage> {
    let header: Vec<String> = output.lines().take(3).map_while(Result::ok).collect();
    let (width, height) = header.get(1)?.split_once(' ')?;
    let mut picture = RgbImage::new(width.parse().ok()?, height.parse().ok()?);
    output.read_exact(&mut picture).ok().map(|()| picture)
}

fn read_log(log: impl Read, times: &mpsc::Sender<(f64, Option<f64>)>) -> Option<String> {
    let mut parser = FfmpegLogParser::new(log);
    let (mut seconds, mut duration, mut complaint) = (0.0, None, None);
    loop {
        match parser.parse_next_event() {
            Ok(FfmpegEvent::LogEOF) => return complaint,
            Ok(FfmpegEvent::ParsedDuration(stated)) => duration = Some(stated.duration),
            // The pipe's complaints are of frames that share a time, which loses none of them.
            Ok(FfmpegEvent::Log(LogLevel::Error | LogLevel::Fatal, line)) if !line.contains("[image2pipe") => {
                let cause = line.rsplit("] ").next().and_then(|cause| cause.rsplit(": ").next());
                complaint = complaint.or(cause.map(str::to_owned));
            }
            Ok(FfmpegEvent::Log(_, line)) if line.starts_with("[Parsed_showinfo") => {
                if let Some((_, rest)) = line.split_once("pts_time:") {
                    seconds = rest.split_whitespace().next().and_then(|time| time.parse().ok()).unwrap_or(seconds);
                    let _ = times.send((seconds, duration));
                }
            }
            _ => {}
        }
    }
}
