@echo off
rem Windows starts this in place of the launcher beside it. Git for Windows puts git on PATH, but
rem not sh, so git is asked where it is installed.
setlocal
for /f "delims=" %%d in ('git --exec-path') do set "keel_sh=%%d/../../../bin/sh.exe"
if not defined keel_sh (
  echo repo-guard is not running: it needs Git for Windows. 1>&2
  exit /b 1
)
set "keel_launcher=%~dpn0"
"%keel_sh:/=\%" "%keel_launcher:\=/%" %*
